// What the next turn could be, for a visitor who is the scheduler.

import type { Steer } from "../api.ts";
import { actorsOf, eventName } from "./actors.ts";
import { countBelow } from "./column.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Trace } from "./trace.ts";

export interface TurnOption {
  task: number;
  label: string;
  tint: number;
  /** The call could be lost instead. */
  mayFail: boolean;
}

export function optionOf(trace: Trace, now: Snapshot, task: number): TurnOption {
  if (!trace.isAsync) return { task, label: trace.taskName(task), tint: task, mayFail: false };
  const [actors, role, name] = [actorsOf(trace), trace.roleOf(task), eventName(trace, task)];
  const phase = phaseOf(trace, now, task);
  const flow = trace.flow.get(now.tasks.get(task)?.place ?? 0);
  const actor = role === "call" || role === "timer" ? actors.callerOf(task) : actors.of(task, flow);
  const labels = { call: name, reply: `reply of ${name}`, served: name };
  const label = phase ? labels[phase] : role === "timer" ? name : (actor?.name ?? name);
  const service = trace.object.get(trace.spawnOf(task));
  const failuresLeft = (trace.objects.get(service)?.size ?? 0) - (now.objects.get(service)?.lost ?? 0);
  return { task, label, tint: actor?.tint ?? task, mayFail: failuresLeft > 0 && phase !== "served" };
}

/** Whether a remote call is on its way there, with the service, or on its way back. */
export function phaseOf(trace: Trace, now: Snapshot, task: number): "call" | "served" | "reply" | undefined {
  if (trace.roleOf(task) !== "call") return undefined;
  const arrival = now.arrived.get(task);
  return arrival === undefined ? "call" : arrival === "answered" ? "reply" : "served";
}

/** The tasks that the next timer would wake, if the engine lets that fire before the turn after `cursor`. */
export function earlyTasks(trace: Trace, now: Snapshot, cursor: number): number[] {
  const notes = trace.indexes("note");
  const offer = notes[countBelow(notes, trace.endOf(cursor)) - 1];
  if (offer === undefined || trace.op.get(offer) !== "timer" || trace.stepOf(offer) !== cursor) return [];
  const due = [...now.waiting].filter(
    (task) => trace.due.get(now.tasks.get(task)?.change ?? 0) === trace.due.get(offer),
  );
  // A callback fires alone, and sleepers together.
  const callback = due.findIndex((task) => trace.roleOf(task) === "timer");
  return callback < 0 ? due : due.slice(0, Math.max(callback, 1));
}

export interface Risk {
  label: string;
  steer: Steer;
}

const riskWords: Record<string, string> = { lost: "lose", repeated: "repeat", reordered: "put first" };

/** What else could have become of the messages of a turn. */
export function risksOf(trace: Trace, turn: number): Risk[] {
  if (turn === 0) return [];
  const risks = trace.indexes("risk");
  const [start, end] = [trace.endOf(turn - 1), trace.endOf(turn)];
  return Array.from({ length: countBelow(risks, end) - countBelow(risks, start) }, (_, place) => {
    const { op, text, lane, value } = trace.event(risks[countBelow(risks, start) + place] ?? 0);
    const steer = { turn, task: trace.task.get(start), fault: true, risk: lane, option: value };
    return { label: `${riskWords[op]} ${text}`, steer };
  });
}
