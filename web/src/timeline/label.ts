import { type Pen, textWidth } from "./pen.ts";

const lineHeight = 12;

export interface Slot {
  from: number;
  to: number;
  y: number;
  color: string;
}

/** The first wording that fits, at the largest size that it fits in. Where none does, the first is cut short. */
function fit(wordings: string[], width: number): { text: string; size: number } | undefined {
  const sizes = width < 34 ? [9] : [11, 9];
  for (const text of wordings.filter(Boolean)) {
    const size = sizes.find((candidate) => text.length < width && textWidth(text, candidate) <= width);
    if (size) return { text, size };
    if (width > 90) return { text: shorten(text, width, 11), size: 11 };
  }
  return width > 40 && wordings[0] ? { text: shorten(wordings[0], width, 9), size: 9 } : undefined;
}

/** Cuts a text to a width. A number at its end stays, since that is what tells tasks apart. */
export function shorten(text: string, width: number, size: number): string {
  let kept = text.slice(0, width / 3);
  if (kept === text && textWidth(text, size) <= width) return text;
  const ending = `…${/ \d{1,5}$/.exec(text.slice(-6))?.[0] ?? ""}`;
  while (kept && textWidth(kept + ending, size) > width) kept = kept.slice(0, kept.length * 0.95);
  return kept + ending;
}

/** Writes lines in the middle of a slot. Each line is a list of wordings, longest first. */
export function drawLabel(pen: Pen, { from, to, y, color }: Slot, lines: () => string[][]): void {
  const width = to - from - (to - from < 40 ? 4 : 8);
  if (width < 12) return;
  const [first, ...rest] = lines().map((wordings) => fit(wordings, width));
  if (!first) return;
  const fitted = [first, ...rest.filter((line) => line !== undefined)];
  fitted.forEach(({ text, size }, place) => {
    const offset = (place - (fitted.length - 1) / 2) * lineHeight;
    pen.text(text, (from + to) / 2, y + offset, { color, size: Math.min(size, first.size), align: "middle" });
  });
}
