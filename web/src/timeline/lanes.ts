// Draws the bars of one lane. The work is bounded by the lane's width in pixels, not by its events.

import { describeStep, describeWait, occupant } from "../trace/describe.ts";
import { drawLabel, type Slot } from "./label.ts";
import type { Layout } from "./layout.ts";
import type { Palette } from "./palette.ts";
import type { Pen } from "./pen.ts";
import { type Lane, mostOwnLanes } from "./rows.ts";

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
  brief: (index: number, x: number, next: number | undefined) => void,
): void {
  let place = Math.max(0, layout.countLeftOf(changes, layout.left) - 1);
  while (place < changes.length) {
    const from = layout.eventX(changes[place] ?? 0);
    if (from > layout.width) return;
    const after = layout.countLeftOf(changes, Math.floor(from) + 1, place + 1);
    const next = changes[after];
    const to = next === undefined ? layout.x(layout.end) : layout.eventX(next);
    span(changes[after - 1] ?? 0, Math.max(from, layout.left - 8), Math.min(to, layout.width + 8), next);
    const active = changes
      .slice(place, Math.min(after - 1, place + 4))
      .findIndex((index) => layout.trace.kind(index) === "turn" || layout.trace.kind(index) === "occupy");
    if (active >= 0) brief(changes[place + active] ?? 0, from, changes[place + active + 1]);
    place = after;
  }
}

export function barHeight({ laneHeight }: Layout): number {
  return Math.min(34, Math.round(laneHeight * 0.7));
}

export function bar({ pen, layout }: Scene, from: number, to: number, y: number, color: string, alpha = 1): void {
  const height = barHeight(layout);
  const [gap, radius] = to - from > 14 ? [1, 4] : to - from > 6 ? [0.4, 2] : [0, 0];
  pen.box(from + gap, y - height / 2, Math.max(1.5, to - from - 2 * gap), height, color, radius, alpha);
}

/** Labels the visible part of a span. */
export function label({ pen, layout }: Scene, slot: Slot, lines: () => string[][]): void {
  drawLabel(pen, { ...slot, from: Math.max(slot.from, layout.left), to: Math.min(slot.to, layout.width) }, lines);
}

function turnLines(layout: Layout, turn: number): string[][] {
  const { action, op, object, value } = describeStep(layout.trace, layout.trace.stepOf(turn));
  if (barHeight(layout) < 28) return [[action, op]];
  return [[op], [action.slice(op.length + 1), value || object, value ? "" : (object.split(" ").at(-1) ?? "")]];
}

export function drawTasks(scene: Scene, { changes, work, tasks }: Lane, y: number): void {
  const { pen, layout, palette } = scene;
  const { trace } = layout;
  const crowded = tasks.length > 1 && isCrowded(layout);
  const colorOf = (index: number) => palette.task(crowded ? 5 : trace.task.get(index));
  const deadlocked = trace.indexes("stuck").length > 0;
  const [verdict] = trace.events("verdict");
  const failed = verdict !== undefined && verdict.op !== "ok";
  // An invariant is checked after the turn, which has by then ended as usual.
  const breaking = verdict?.op === "assert" && verdict.task ? trace.indexes("turn").at(-1) : undefined;
  const ticks: [index: number, x: number][] = [];
  const span = (index: number, from: number, to: number, next: number | undefined) => {
    const [kind, color] = [trace.kind(index), colorOf(index)];
    if (kind === "turn") {
      const fatal = index === breaking || (next === undefined && failed);
      const paint = fatal ? palette.bad : color;
      bar(scene, from, to, y, paint);
      label(scene, { from, to, y, color: palette.on(paint) }, () => turnLines(layout, index));
      if (fatal) drawEnd(scene, "failed", to + 9, y, color);
    } else if (kind === "end") {
      if (next === undefined || to - from > 18) drawEnd(scene, trace.op.get(index), from + 9, y, color);
    } else if (kind !== "wait" || trace.op.get(index) === "work") pen.box(from, y - 3, to - from, 6, color, 0, 0.35);
    else drawWait(scene, index, from, to, y, deadlocked && next === undefined ? palette.bad : color);
  };
  const worked = (index: number, from: number, to: number) => {
    if (trace.kind(index) === "occupy") bar(scene, from, to, y, colorOf(index));
  };
  eachSpan(layout, changes, span, (index, x) => ticks.push([index, x]));
  if (layout.axis === "time") eachSpan(layout, work, worked, (index, x) => ticks.push([index, x]));
  for (const [index, x] of ticks) bar(scene, x - 1, x + 1.5, y, colorOf(index));
}

function drawWait(scene: Scene, index: number, from: number, to: number, y: number, color: string): void {
  const { pen, layout, palette } = scene;
  const stuck = color === palette.bad;
  const end = stuck ? to + 18 : to;
  // Against the clock, turns have no width, and the waits are what there is to see.
  if (layout.axis === "time") pen.box(from, y - barHeight(layout) / 2, to - from, barHeight(layout), color, 0, 0.13);
  if (end - from > 2) pen.line(`M${from} ${y}H${end}`, { color, width: 2, dash: [2, 3] });
  if (stuck) pen.box(end - 1, y - 6, 3, 12, color);
  if (layout.laneHeight < 30) return;
  const wordings = () => [[describeWait(layout.trace, index), layout.trace.op.get(index)]];
  label(scene, { from, to, y: y - 9, color: stuck ? color : palette.muted }, wordings);
}

export function drawEnd({ pen, palette }: Scene, how: string, x: number, y: number, color: string): void {
  if (how === "done") pen.line(`M${x - 4} ${y}l3 3l6 -7`, { color, width: 2 });
  else
    pen.line(`M${x - 4} ${y - 4}l8 8m0 -8l-8 8`, { color: troubles.has(how) ? palette.bad : palette.muted, width: 2 });
}

/** Thin bars in the colours of hundreds of tasks would be noise, so a view that is crowded with them has few colours. */
function isCrowded({ trace, span, extent, width }: Layout): boolean {
  return trace.tasks.size > mostOwnLanes && (trace.turns * span) / extent > 3 * width;
}

export function drawWorker(scene: Scene, { changes, tint }: Lane, y: number): void {
  const { layout, palette } = scene;
  const { trace } = layout;
  const crowded = isCrowded(layout);
  const endOf = (vacate: number | undefined) => (vacate === undefined ? "" : trace.op.get(vacate));
  const colorOf = (index: number, next: number | undefined) => {
    const { task, object } = trace.event(index);
    if (troubles.has(endOf(next))) return palette.bad;
    // A core without a task is switching between two.
    if (!task && trace.objects.get(object)?.type === "cpu") return palette.muted;
    return palette.task(crowded ? 1 : task || tint);
  };
  const span = (index: number, from: number, to: number, next: number | undefined) => {
    if (trace.kind(index) !== "occupy") return;
    const [color, cancelled] = [colorOf(index, next), endOf(next) === "cancelled"];
    bar(scene, from, to, y, color, cancelled ? 0.3 : 1);
    label(scene, { from, to, y, color: cancelled ? palette.text : palette.on(color) }, () => {
      const name = occupant(trace, index);
      const wordings = [name, name.replace(/ \(.*/, ""), /^\w+ (\d+)$/.exec(name)?.[1] ?? name];
      return [wordings.map((text) => (color === palette.bad || cancelled ? `✕ ${text}` : text))];
    });
  };
  // Pale, so that a worker with many tiny jobs does not look fully busy.
  eachSpan(layout, changes, span, (index, x, next) => bar(scene, x, x + 1, y, colorOf(index, next), 0.45));
}
