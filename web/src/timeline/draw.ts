import { count } from "../format.ts";
import { drawActor, drawLegs } from "./actors.ts";
import { drawArrows } from "./arrows.ts";
import { shorten } from "./label.ts";
import { barHeight, drawTasks, drawWorker, type Scene } from "./lanes.ts";
import { axisHeight, type Layout } from "./layout.ts";
import { textWidth } from "./pen.ts";
import type { Lane } from "./rows.ts";

interface Tick {
  x: number;
  labelX: number;
  label: string;
}

/** Draws the part of the timeline that is in view. What lies after the cursor is faded. */
export function drawTimeline(scene: Scene, cursor?: number): void {
  const { pen, layout, palette } = scene;
  const { width, height, left } = layout;
  const first = Math.max(0, layout.rowAt(axisHeight));
  const lanes = layout.lanes.slice(first, layout.rowAt(height) + 1);
  const ticks = ticksOf(layout);

  pen.box(0, 0, width, height, palette.surface);
  for (const { x } of ticks) pen.box(Math.round(x), axisHeight, 1, height, palette.border, 0, 0.55);
  // Under the blocks, whose labels they would cross.
  if (layout.trace.isAsync) drawLegs(scene);
  lanes.forEach((lane, place) => {
    const y = layout.y(first + place);
    if (!runsCode(lane)) pen.box(0, y - layout.laneHeight / 2, width, layout.laneHeight, palette.muted, 0, 0.06);
    if (lane.actor) drawActor(scene, lane.actor, y);
    else (lane.tasks.length ? drawTasks : drawWorker)(scene, lane, y);
  });
  drawArrows(scene);
  if (cursor !== undefined) drawCursor(scene, cursor);

  pen.box(0, 0, left, height, palette.surface);
  lanes.forEach((lane, place) => {
    const y = layout.y(first + place);
    if (runsCode(lane)) pen.box(14, y - 4.5, 9, 9, palette.task(lane.tint), 4.5);
    else pen.line(`M14.5 ${y - 4}h8v8h-8z`, { color: palette.muted, width: 1.5 });
    pen.text(shorten(lane.name, left - 33, 12), 30, y, { color: palette.text, size: 12 });
  });
  drawAxis(scene, ticks);
  if (layout.axis === "time" && layout.end === 0) {
    pen.text("No time passes in this run.", (left + width) / 2, 14, {
      color: palette.muted,
      size: 12,
      align: "middle",
    });
  }
}

/** As against a core, a worker, a service or the timers. */
function runsCode({ tasks, actor }: Lane): boolean {
  return tasks.length > 0 || Boolean(actor?.tint);
}

function drawAxis({ pen, layout, palette }: Scene, ticks: Tick[]): void {
  const { width, left, extent } = layout;
  pen.box(0, 0, width, axisHeight, palette.surface);
  pen.box(0, axisHeight - 1, width, 1, palette.border);
  pen.text(layout.axis === "turns" ? "turn" : unitOf(layout).name, 14, 14, { color: palette.muted, size: 11 });
  for (const { labelX, label } of ticks) {
    const half = textWidth(label, 11) / 2;
    if (labelX >= left && labelX + half < width)
      pen.text(label, labelX, 14, { color: palette.muted, align: "middle", size: 11 });
  }
  if (layout.span >= extent * 0.999) return;
  // The share of the run that is in view, as a scroll bar would show it.
  const plot = width - left;
  pen.box(
    left + (layout.start / extent) * plot,
    axisHeight - 3,
    Math.max(6, (layout.span / extent) * plot),
    3,
    palette.accent,
  );
}

function drawCursor({ pen, layout, palette }: Scene, cursor: number): void {
  const x = Math.max(0, layout.x(layout.cursorPosition(cursor)));
  if (x > layout.width) return;
  if (cursor < layout.trace.steps) pen.box(x, 0, layout.width - x, layout.height, palette.surface, 0, 0.6);
  pen.box(x - 1, 0, 2, layout.height, palette.accent);
  pen.shape(`M${x - 6} ${axisHeight}h12l-6 7z`, palette.accent);
  const row = layout.rowOfStep(cursor);
  if (layout.axis === "time" || cursor === 0 || row === undefined) return;
  const height = barHeight(layout) + 5;
  const top = layout.y(row) - height / 2;
  pen.line(`M${x} ${top}H${x - layout.scale - 1}v${height}H${x}`, { color: palette.accent, width: 1.5 });
}

function unitOf({ span }: Layout): { name: string; size: number } {
  if (span >= 1_200_000) return { name: "min", size: 60_000 };
  return span >= 10_000 ? { name: "s", size: 1000 } : { name: "ms", size: 1 };
}

function ticksOf(layout: Layout): Tick[] {
  const turns = layout.axis === "turns";
  const room = turns ? count(layout.extent).length * 7 + 10 : 80;
  const least = turns ? Math.max(1, (layout.scale < room ? 2 * room : room) / layout.scale) : room / layout.scale;
  const unit = turns ? 1 : unitOf(layout).size;
  const power = unit * 10 ** Math.floor(Math.log10(least / unit));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const last = Math.min(layout.positionAt(layout.width) + step, layout.end);
  const ticks: Tick[] = [];
  // The count is bounded as well, since adding a small step to a huge time changes nothing.
  for (
    let n = Math.max(0, Math.ceil((layout.start - layout.lead) / step));
    n * step <= last && ticks.length < 200;
    n++
  ) {
    const x = layout.x(layout.lead + n * step);
    if (layout.lead + n * step > layout.end) break;
    if (turns) ticks.push({ x, labelX: x - layout.scale / 2, label: n ? count(n * step) : layout.lead ? "start" : "" });
    else
      ticks.push({
        x,
        labelX: x,
        label: ((n * step) / unit).toLocaleString("en", { maximumFractionDigits: 6 }),
      });
  }
  return ticks;
}
