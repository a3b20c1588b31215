// What is under the pointer.

import { count, duration } from "../format.ts";
import { deedsFrom } from "../trace/actors.ts";
import { partition } from "../trace/column.ts";
import { describeStep, describeWait, occupant, placeOf } from "../trace/describe.ts";
import { describeLockWait, statementAt } from "../trace/statements.ts";
import type { Trace } from "../trace/trace.ts";
import { markAt } from "./actors.ts";
import { axisHeight, type Layout } from "./layout.ts";
import type { Lane } from "./rows.ts";

const reach = 5;

function laneAt(layout: Layout, y: number): Lane | undefined {
  return y < axisHeight ? undefined : layout.lanes[layout.rowAt(y)];
}

/** The change that began the bar at `x`, and the one after it. On the time axis a turn is thin, so a near one counts. */
function changeAt(layout: Layout, { changes }: Lane, x: number): [number | undefined, number | undefined] {
  let place = layout.countLeftOf(changes, x) - 1;
  if (layout.axis === "time") {
    const near = layout.countLeftOf(changes, x - reach);
    const isNearTurn = (index: number) => layout.trace.kind(index) === "turn" && layout.eventX(index) < x + reach;
    const found = changes.slice(near, near + 4).findIndex(isNearTurn);
    if (found >= 0) place = near + found;
  }
  return [changes[place], changes[place + 1]];
}

/** The cursor that a click selects. */
export function stepAt(layout: Layout, x: number, y: number): number {
  const { trace } = layout;
  const position = layout.positionAt(x);
  if (layout.axis === "turns") return Math.floor(position) + 1 - layout.lead;
  const lane = laneAt(layout, y);
  const [change] = lane ? changeAt(layout, lane, x) : [];
  if (change !== undefined && trace.kind(change) === "turn") return trace.stepOf(change);
  return partition(trace.steps, (step) => trace.at.get(trace.endOf(step)) <= position);
}

function describeMark(trace: Trace, name: string, mark: number | undefined): [string, string] | undefined {
  if (mark === undefined) return undefined;
  const statement = statementAt(trace, mark);
  if (statement?.sender?.name === name) {
    return [`${name}: ${statement.text}`, [...statement.waits.map(describeLockWait), statement.result].join(", then ")];
  }
  const deeds = deedsFrom(trace, mark).map((deed) => deed.join(" ").trim());
  const when = trace.stepOf(mark) ? `turn ${count(trace.stepOf(mark))}` : "the top level";
  const details = [when, `at ${duration(trace.at.get(mark))}`, placeOf(trace, mark)];
  return [`${name}: ${deeds.join(", ") || "runs"}`, details.filter(Boolean).join(", ")];
}

/** A title and a detail for the tooltip. */
export function describePoint(layout: Layout, x: number, y: number): [string, string] | undefined {
  const lane = laneAt(layout, y);
  if (!lane) return undefined;
  if (x < layout.left) return [lane.name, lane.tasks.length > 1 ? "They share this lane, one after another." : ""];
  const { trace } = layout;
  if (lane.actor) return describeMark(trace, lane.name, markAt(layout, lane.actor, x));
  const [change, next] = changeAt(layout, lane, x);
  if (change === undefined || x > layout.x(layout.end) + reach) return undefined;
  const name = lane.tasks.length ? trace.taskName(trace.task.get(change)) : lane.name;
  const since = trace.at.get(change);
  const lasted = (next === undefined ? trace.duration : trace.at.get(next)) - since;
  const period = `from ${duration(since)}, for ${duration(lasted)}`;
  switch (trace.kind(change)) {
    case "turn": {
      const { action, place } = describeStep(trace, trace.stepOf(change));
      return [
        `${name}: ${action}`,
        `turn ${count(trace.stepOf(change))}, at ${duration(since)}${place && `, ${place}`}`,
      ];
    }
    case "occupy": {
      const end = next === undefined ? "" : `${trace.op.get(next)} ${trace.text.get(next)}`.trim();
      return [occupant(trace, change), `${name}, ${period}${end && `: ${end}`}`];
    }
    case "wait":
      return [`${name} waits ${describeWait(trace, change)}`, lasted ? period : ""];
    case "end":
      return [`${name}: ${trace.op.get(change)}`, trace.text.get(change)];
    case "vacate":
      return [`${name} is idle`, period];
    default:
      return [`${name} is ready`, "waiting for its turn"];
  }
}
