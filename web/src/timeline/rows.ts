// Decides which lanes a trace gets.

import { count } from "../format.ts";
import { type Actor, actorsOf } from "../trace/actors.ts";
import { laneName } from "../trace/describe.ts";
import type { TaskRecord, Trace } from "../trace/trace.ts";

/** A row: a core's or worker's, or that of tasks whose lives do not overlap. */
export interface Lane {
  name: string;
  /** Empty for a core or worker. */
  tasks: TaskRecord[];
  changes: number[];
  work: number[];
  /** Which of the task colours it has, where an event names no task. */
  tint: number;
  /** Set for a lane of async code, which has no tasks. */
  actor?: Actor;
}

/** Lanes that never had work are shown up to this many, so that idle cores can be seen. */
const idleLanes = 16;
/** With more tasks than this, a new task takes over the lane of one that has ended. */
export const mostOwnLanes = 20;

export function lanesOf(trace: Trace): Lane[] {
  if (trace.isAsync) return [...workerLanes(trace), ...asyncLanes(trace)];
  const groups = trace.tasks.size > mostOwnLanes ? shareLanes(trace) : [...trace.tasks.values()].map((task) => [task]);
  return [...workerLanes(trace), ...groups.map(taskLane)];
}

function* asyncLanes(trace: Trace): Generator<Lane> {
  const actors = actorsOf(trace);
  for (const task of trace.tasks.values()) if (!actors.covers(task.id)) yield taskLane([task]);
  for (const actor of actors.all) yield { name: actor.name, tasks: [], changes: [], work: [], tint: actor.tint, actor };
}

function* workerLanes(trace: Trace): Generator<Lane> {
  for (const { id, size, lanes } of trace.objects.values()) {
    if (lanes.size === 0) continue;
    const declared = Array.from({ length: Math.min(size, idleLanes) }, (_, place) => place + 1);
    for (const lane of [...new Set([...declared, ...lanes.keys()])].sort((a, b) => a - b)) {
      yield { name: laneName(trace, id, lane), tasks: [], changes: lanes.get(lane) ?? [], work: [], tint: lane };
    }
  }
}

function taskLane(tasks: TaskRecord[]): Lane {
  const { name, changes, work, id } = tasks[0] as TaskRecord;
  if (tasks.length === 1) return { name, tasks, changes, work, tint: id };
  return {
    name: `${count(tasks.length)} tasks`,
    tasks,
    changes: tasks.flatMap((task) => task.changes),
    work: tasks.flatMap((task) => task.work),
    tint: 0,
  };
}

/** Gives each task the lane that has been free for longest, or a new one. */
function shareLanes(trace: Trace): TaskRecord[][] {
  const lanes: TaskRecord[][] = [];
  const laneOf = new Map<number, TaskRecord[]>();
  const ends = trace.indexes("end");
  let reused = 0;
  for (const task of trace.tasks.values()) {
    const end = ends[reused] ?? Number.POSITIVE_INFINITY;
    let lane = end < (task.changes[0] ?? 0) ? laneOf.get(trace.task.get(ends[reused++] ?? 0)) : undefined;
    if (!lane) {
      lane = [];
      lanes.push(lane);
    }
    lane.push(task);
    laneOf.set(task.id, lane);
  }
  return lanes;
}
