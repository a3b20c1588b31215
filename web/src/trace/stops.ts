// The finer steps of async code. A stop is the top level, the callback that begins a turn, or one microtask.

import { type Actor, actorsOf, eventName } from "./actors.ts";
import { countBelow } from "./column.ts";
import { describeStep } from "./describe.ts";
import type { Trace } from "./trace.ts";

export interface Position {
  trace: Trace;
  cursor: number;
  /** The last stop that has happened, if the debugger stands within the cursor's turn. */
  stop: number | undefined;
}

export interface StopDescription {
  /** Such as "reply of db.read('ana')" or "then". */
  what: string;
  kind: "top level" | "callback" | "microtask";
  actor: Actor | undefined;
  /** The event that has its source line. */
  place: number;
}

export function stopAt({ trace, cursor, stop }: Position): number {
  return stop ?? countBelow(trace.stops, trace.endOf(cursor)) - 1;
}

/** The stop with which a turn begins. */
export function firstStopOf(trace: Trace, cursor: number): number {
  return cursor === 0 ? 0 : countBelow(trace.stops, trace.endOf(cursor - 1));
}

/** How many events have happened. */
export function endAt({ trace, cursor, stop }: Position): number {
  return stop === undefined ? trace.endOf(cursor) : (trace.stops[stop + 1] ?? trace.length);
}

const microtasks: Record<string, string> = {
  await: "goes on after await",
  adopt: "a promise that was resolved with another starts to follow it",
  resolve: "a promise takes on the result of the one it follows",
};

export function describeStop(trace: Trace, stop: number): StopDescription {
  const index = trace.stops[stop] ?? 0;
  const [actors, { kind, task, op, flow }] = [actorsOf(trace), trace.event(index)];
  if (stop === 0) return { what: "the top level runs", kind: "top level", actor: undefined, place: -1 };
  if (kind === "microtask") {
    const actor = trace.line.get(index) ? actors.of(task, flow) : undefined;
    return { what: microtasks[op] ?? `${op} callback`, kind: "microtask", actor, place: index };
  }
  const role = trace.roleOf(task);
  const name = eventName(trace, task);
  const told = (what: string, actor = actors.callerOf(task)): StopDescription => {
    return { what, kind: "callback", actor, place: trace.spawnOf(task) };
  };
  if (role === "timer") return told(`${name} fires`);
  const next = trace.event(index + 1);
  const fate = next.op === "lost" ? "is lost" : "arrives";
  if (next.kind === "arrive") return told(`${name} ${fate}`);
  if (next.kind === "reply") return told(`the reply of ${name} ${fate}`);
  const step = describeStep(trace, trace.stepOf(index));
  const place = trace.tasks.get(task)?.changes.findLast((change) => change < index && trace.line.get(change)) ?? -1;
  const what = actors.covers(task) ? `goes on after ${trace.op.get(place) || "its start"}` : step.action;
  return { what, kind: "callback", actor: actors.of(task, trace.flow.get(place)), place };
}

/** The stops of the microtasks that have been queued and have not run, in the order that they will. */
export function queuedAt(trace: Trace, stop: number, most: number): number[] {
  const queued = [];
  for (let later = stop + 1; later < trace.stops.length && queued.length < most && later < stop + 100 * most; later++) {
    const index = trace.stops[later] ?? 0;
    if (trace.kind(index) !== "microtask") break;
    if (later - trace.value.get(index) <= stop) queued.push(later);
  }
  return queued;
}
