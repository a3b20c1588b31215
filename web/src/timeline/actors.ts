// Draws the lanes of async code: a bar for each turn that an actor takes part in, and an arrow for each leg of a call.

import { type Actor, actorsOf, deedsFrom } from "../trace/actors.ts";
import { partition } from "../trace/column.ts";
import { statementAt } from "../trace/statements.ts";
import { pixelsPerArrow } from "./arrows.ts";
import { bar, barHeight, drawEnd, label, type Scene } from "./lanes.ts";
import type { Layout } from "./layout.ts";
import { drawStatements, drawTransactions } from "./statements.ts";

/** The place in `marks` of the first one that reaches past `x`. */
export function markFrom(layout: Layout, marks: number[], x: number, from = 0): number {
  return partition(marks.length, (place) => layout.edges(marks[place] ?? 0)[1] < x, from);
}

export function markAt(layout: Layout, { marks }: Actor, x: number): number | undefined {
  const mark = marks[markFrom(layout, marks, x - 2)];
  return mark !== undefined && layout.edges(mark)[0] <= x + 2 ? mark : undefined;
}

function linesOf(layout: Layout, mark: number): string[][] {
  const deeds = deedsFrom(layout.trace, mark).slice(-2);
  const short = (rest: string) => rest.replace(/\(.*/, "");
  const wordings = deeds.map(([verb, rest]) =>
    [`${verb} ${rest}`, `${verb} ${short(rest)}`, short(rest), short(rest).replace(/^\w+\./, "")].map((text) =>
      text.trim(),
    ),
  );
  if (deeds.length === 0) return [["runs"]];
  return barHeight(layout) < 28 ? wordings.slice(-1) : wordings;
}

export function drawActor(scene: Scene, actor: Actor, y: number): void {
  const { pen, layout, palette } = scene;
  const { trace } = layout;
  const { marks, tint, ended } = actor;
  const color = palette.task(tint);
  const [verdict] = trace.events("verdict");
  const [start, finish] = [layout.edges(marks[0] ?? 0)[1], layout.edges(marks.at(-1) ?? 0)[1]];
  const stuck = verdict?.op === "deadlock" && tint > 0 && ended < 0 && actor.name !== "top level";
  const waitsUntil = ended < 0 && (stuck || actor.task) ? layout.x(layout.end) + (stuck ? 18 : 0) : finish;
  if (tint && waitsUntil > start) {
    const path = `M${Math.max(start, -8)} ${y}H${Math.min(waitsUntil, layout.width + 8)}`;
    pen.line(path, { color: stuck ? palette.bad : color, width: 2, dash: [2, 3] });
  }
  if (trace.onServices) {
    drawTransactions(scene, actor, y);
    drawStatements(scene, actor, y);
  }
  const culprit = verdict && verdict.op !== "ok" && verdict.op !== "deadlock" && actorsOf(trace).last === actor;
  for (let place = markFrom(layout, marks, layout.left); place < marks.length; ) {
    const mark = marks[place] ?? 0;
    const [from, to] = layout.edges(mark);
    if (from > layout.width) break;
    const bad = trace.op.get(mark) === "lost" || (culprit && place === marks.length - 1);
    const paint = bad ? palette.bad : color;
    if (statementAt(trace, mark)?.sender !== actor) {
      bar(scene, from, to, y, paint);
      label(scene, { from, to, y, color: palette.on(paint) }, () => linesOf(layout, mark));
    }
    place = markFrom(layout, marks, Math.floor(to) + 1, place + 1);
  }
  if (culprit) drawEnd(scene, "failed", finish + 9, y, color);
  else if (tint && ended >= 0) drawEnd(scene, trace.op.get(ended) || "done", finish + 9, y, color);
}

export function drawLegs({ pen, layout, palette }: Scene): void {
  const actors = actorsOf(layout.trace);
  const { legs } = actors;
  const first = partition(legs.length, (place) => layout.edges(legs[place]?.to ?? 0)[1] < layout.left);
  const last = partition(legs.length, (place) => layout.edges(legs[place]?.to ?? 0)[0] < 2 * layout.width);
  if (last - first > (2 * layout.width) / pixelsPerArrow) return;
  for (const { from, to, lost } of legs.slice(first, last)) {
    const [sender, receiver] = [actors.at(from), actors.at(to)];
    const [y1, y2] = [layout.y(layout.rowOf(sender)), layout.y(layout.rowOf(receiver))];
    if (y1 === y2) continue;
    const [direction, inset] = [Math.sign(y2 - y1), Math.min(layout.scale / 4, 14)];
    const edge = (direction * barHeight(layout)) / 2;
    const along = layout.axis === "turns" ? inset : 0;
    const [x1, x2] = [Math.max(-layout.width, layout.edges(from)[1] - along), layout.edges(to)[0] + along];
    const [tip, neck] = [y2 - edge, y2 - edge - direction * 5];
    const color = lost ? palette.bad : palette.task(sender?.tint || receiver?.tint || 0);
    const path = `M${x1} ${y1 + edge}C${x1} ${neck - direction * 4} ${x2} ${y1 + edge + direction * 4} ${x2} ${neck}`;
    pen.line(path, { color, width: 1.3, dash: sender?.tint ? [] : [5, 3], alpha: 0.85 });
    pen.shape(`M${x2} ${tip}L${x2 - 3.2} ${neck}H${x2 + 3.2}Z`, color);
  }
}
