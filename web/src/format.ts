const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

/** 1234567 gives "1,234,567". */
export function count(n: number): string {
  return whole.format(n);
}

/** "1 turn", "2 turns". */
export function plural(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** A time in milliseconds, in the unit that suits it, or that suits the `longest` of its company. */
export function duration(ms: number, longest = ms): string {
  if (longest > 0 && longest < 0.1) return `${short.format(ms * 1000)} µs`;
  if (longest >= 600_000) return `${short.format(ms / 60_000)} min`;
  return longest < 10_000 ? `${short.format(ms)} ms` : `${short.format(ms / 1000)} s`;
}

/** Cuts `text` to at most `length` characters. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
