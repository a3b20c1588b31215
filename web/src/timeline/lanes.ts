// Draws the bars of one lane. The work is bounded by the lane's width in pixels, not by its events.

import { clip } from "../format.ts";
import { describeStep, describeWait, occupant } from "../trace/describe.ts";
import type { Lane, Layout } from "./layout.ts";
import type { Palette } from "./palette.ts";
import { characterWidth, type Pen, type TextStyle } from "./pen.ts";

export interface Scene {
  pen: Pen;
  layout: Layout;
  palette: Palette;
}

const troubles = new Set(["failed", "timeout", "crashed", "lost", "killed"]);

/**
 * Visits the visible spans between `changes`. Of the changes that share a pixel, only the last has a
 * span; `brief` gets one of the others that is a turn or a job.
 */
function eachSpan(
  layout: Layout,
  changes: number[],
  span: (index: number, from: number, to: number, next: number | undefined) => void,
  brief: (index: number, x: number) => void,
): void {
  let place = Math.max(0, layout.countLeftOf(changes, layout.left) - 1);
  while (place < changes.length) {
    const from = layout.eventX(changes[place] ?? 0);
    if (from > layout.width) return;
    const after = layout.countLeftOf(changes, Math.floor(from) + 1, place + 1);
    const next = changes[after];
    const to = next === undefined ? layout.x(layout.extent) : layout.eventX(next);
    span(changes[after - 1] ?? 0, Math.max(from, layout.left - 8), Math.min(to, layout.width + 8), next);
    const active = changes
      .slice(place, Math.min(after - 1, place + 4))
      .find((index) => layout.trace.kind(index) === "turn" || layout.trace.kind(index) === "occupy");
    if (active !== undefined) brief(active, from);
    place = after;
  }
}

export function barHeight({ laneHeight }: Layout): number {
  return Math.min(26, laneHeight - 8);
}

function bar({ pen, layout }: Scene, from: number, to: number, y: number, color: string): void {
  const height = barHeight(layout);
  const gap = to - from > 6 ? 1 : 0;
  pen.box(from + gap, y - height / 2, Math.max(1.5, to - from - 2 * gap), height, color, 4);
}

/** Writes as much of a text as fits; failing that its first word, or nothing. */
function label(
  { pen, layout }: Scene,
  from: number,
  to: number,
  y: number,
  style: TextStyle,
  text: () => string,
): void {
  const [left, right] = [Math.max(from, layout.left), Math.min(to, layout.width)];
  const room = Math.floor((right - left - 5) / characterWidth);
  if (room < 2) return;
  const whole = text();
  const shown = whole.length <= room || room > 11 ? clip(whole, room) : (whole.split(" ")[0] ?? "");
  if (shown.length <= room) pen.text(shown, (left + right) / 2, y, { ...style, align: "middle", mono: true });
}

export function drawTask(scene: Scene, { changes, task, tint }: Lane, y: number): void {
  const { pen, layout, palette } = scene;
  const { trace } = layout;
  const color = palette.task(tint);
  const ink = { color: palette.on(color) };
  const deadlocked = trace.indexes("stuck").length > 0;
  const ticks: number[] = [];
  const span = (index: number, from: number, to: number, next: number | undefined) => {
    const kind = trace.kind(index);
    if (kind === "turn") {
      bar(scene, from, to, y, color);
      label(scene, from, to, y, ink, () => describeStep(trace, trace.stepOf(index)).action);
    } else if (kind === "end") drawEnd(scene, trace.op.get(index), from + 9, y, color);
    else if (kind !== "wait" || trace.op.get(index) === "work") pen.box(from, y - 3, to - from, 6, color, 0, 0.35);
    else drawWait(scene, index, from, to, y, deadlocked && next === undefined ? palette.bad : color);
  };
  eachSpan(layout, changes, span, (_, x) => ticks.push(x));
  const worked = (index: number, from: number, to: number) => {
    if (trace.kind(index) === "occupy") bar(scene, from, to, y, color);
  };
  if (layout.axis === "time") eachSpan(layout, task?.work ?? [], worked, (_, x) => ticks.push(x));
  for (const x of ticks) bar(scene, x - 1, x + 1.5, y, color);
}

function drawWait(scene: Scene, index: number, from: number, to: number, y: number, color: string): void {
  const { pen, layout, palette } = scene;
  const stuck = color === palette.bad;
  const end = stuck ? to + 18 : to;
  if (end - from > 2) pen.line(`M${from} ${y}H${end}`, { color, width: 2, dash: [2, 3] });
  if (stuck) pen.box(end - 1, y - 6, 3, 12, color);
  if (layout.laneHeight < 30) return;
  label(scene, from, to, y - 9, { color: stuck ? color : palette.muted }, () => describeWait(layout.trace, index));
}

function drawEnd({ pen, palette }: Scene, how: string, x: number, y: number, color: string): void {
  if (how === "done") pen.line(`M${x - 4} ${y}l3 3l6 -7`, { color, width: 2 });
  else
    pen.line(`M${x - 4} ${y - 4}l8 8m0 -8l-8 8`, { color: how === "failed" ? palette.bad : palette.muted, width: 2 });
}

export function drawWorker(scene: Scene, { changes, tint }: Lane, y: number): void {
  const { layout, palette } = scene;
  const { trace } = layout;
  const colorOf = (index: number) => palette.task(trace.task.get(index) || tint);
  const span = (index: number, from: number, to: number, next: number | undefined) => {
    if (trace.kind(index) !== "occupy") return;
    const failed = next !== undefined && troubles.has(trace.op.get(next));
    const overhead =
      trace.turns > 0 && !trace.task.get(index) && trace.objects.get(trace.object.get(index))?.type === "cpu";
    const color = failed ? palette.bad : overhead ? palette.muted : colorOf(index);
    bar(scene, from, to, y, color);
    label(scene, from, to, y, { color: palette.on(color) }, () => (failed ? "✕ " : "") + occupant(trace, index));
  };
  eachSpan(layout, changes, span, (index, x) => bar(scene, x, x + 1, y, colorOf(index)));
}
