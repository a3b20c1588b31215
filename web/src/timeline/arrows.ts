import { barHeight, type Scene } from "./lanes.ts";
import type { Layout } from "./layout.ts";

/** Beyond one arrow for every few pixels they would hide the lanes. */
export const pixelsPerArrow = 12;

export const dashes = { spawn: [1.5, 2.5], wake: [5, 3], cancel: [5, 3], recv: [] };

/** The middle of the turn in which an event happened. */
function anchor(layout: Layout, index: number): number {
  return layout.eventX(index) - (layout.axis === "turns" ? layout.scale / 2 : 0);
}

/** Draws who started, woke, cancelled or sent to whom. */
export function drawArrows(scene: Scene): void {
  const { layout } = scene;
  const { trace } = layout;
  const first = layout.countLeftOf(trace.links, layout.left);
  const last = layout.countLeftOf(trace.links, layout.width + layout.scale);
  if (last - first > layout.width / pixelsPerArrow) return;
  const drawn = new Set<string>();
  // A message that also wakes its receiver gets one arrow, so messages go first.
  const visible = trace.links.slice(first, last);
  const isMessage = (index: number) => Number(trace.kind(index) === "recv");
  for (const index of visible.sort((a, b) => isMessage(b) - isMessage(a))) {
    const key = `${trace.turn.get(index)} ${trace.by.get(index)} ${trace.task.get(index)}`;
    if (!drawn.has(key)) drawArrow(scene, index);
    drawn.add(key);
  }
}

function drawArrow({ pen, layout, palette }: Scene, index: number): void {
  const { trace } = layout;
  const kind = trace.kind(index) as keyof typeof dashes;
  const [from, to] = [layout.rows.get(trace.by.get(index)), layout.rows.get(trace.task.get(index))];
  if (from === undefined || to === undefined || from === to) return;
  const direction = Math.sign(to - from);
  const inOwnTurn = trace.task.get(trace.endOf(trace.stepOf(index) - 1)) === trace.task.get(index);
  const edge = barHeight(layout) / 2;
  const inView = (y: number) => Math.max(-50, Math.min(y, layout.height + 50));
  const x1 = Math.max(-layout.width, anchor(layout, kind === "recv" ? trace.sentAt.get(index) : index));
  const y1 = inView(layout.y(from) + direction * edge);
  const x2 = inOwnTurn ? anchor(layout, index) : layout.eventX(index);
  const y2 = inView(layout.y(to) - direction * (inOwnTurn ? edge : 4));
  const neck = y2 - direction * 5;
  const middle = (y1 + neck) / 2;
  const color = kind === "cancel" ? palette.bad : palette.text;
  pen.line(`M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${neck}`, {
    color,
    width: 1.2,
    dash: dashes[kind],
    alpha: 0.7,
  });
  pen.shape(`M${x2} ${y2}L${x2 - 3.2} ${neck}H${x2 + 3.2}Z`, color);
}
