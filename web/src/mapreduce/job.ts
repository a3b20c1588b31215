// The state of a map/reduce job at the cursor, from the notes that docs/mapreduce.md lists.

import type { Trace } from "../trace/trace.ts";

type Phase = "map" | "reduce";

/** The start of a sequence of keys with their values, which are JSON, and the size of the whole. */
export interface Sample {
  groups?: { key: string; values: string[]; count: number }[];
  keys: number;
  pairs: number;
}

export interface Attempt {
  task: Task;
  number: number;
  worker: number;
  backup: boolean;
  start: number;
  outcome: "running" | "done" | "failed" | "lost" | "cancelled";
}

export interface Task {
  phase: Phase;
  name: string;
  attempts: Attempt[];
  /** Those of the attempt that counts, once one does. */
  counters?: Partial<Record<"records" | "emitted" | "shuffled" | "keys" | "results" | "skipped", number>>;
  /** Where a map's split begins, and its first lines. */
  place?: string;
  lines?: string[];
  /** What a map emitted, or a reduce was given. */
  before?: Sample;
  /** What a map left for each reducer, or the one output of a reduce. */
  after?: Sample[];
  /** The bytes that a map left for each reducer. */
  sent?: number[];
}

export interface Worker {
  lastBeat: number;
  /** The tracker has given up on it. */
  silent: boolean;
  /** 1 is healthy, and 0 has crashed. The tracker does not know this. */
  slowdown: number;
  attempt?: Attempt;
}

export interface Job {
  object: number;
  start: number;
  /** How long a worker may be silent; 0 if there are no heartbeats. */
  silence: number;
  workers: Worker[];
  tasks: Record<Phase, Task[]>;
}

/** The fields of all kinds of note together. */
interface Note extends Pick<Task, "counters" | "lines" | "before" | "after" | "sent"> {
  phase?: Phase;
  index: number;
  number: number;
  worker: number;
  backup?: boolean;
  outcome: Attempt["outcome"];
  workers: number | number[];
  reducers: number;
  silence: number;
  file: string;
  line: number;
  slowdown: number;
}

/** More than any job has. A trace may come from anywhere. */
const mostWorkers = 1024;

/** Every job that has started at `cursor`, in order. */
export function jobsAt(trace: Trace, cursor: number): Job[] {
  const jobs = new Map<number, Job>();
  for (const { object, op, at, data } of trace.events("note", cursor)) {
    if (trace.objects.get(object)?.type !== "mapreduce" || !data) continue;
    if (op === "job") jobs.set(object, newJob(object, at, data as Note));
    const job = jobs.get(object);
    if (job) apply(job, op, at, data as Note);
  }
  return [...jobs.values()];
}

function newJob(object: number, start: number, { workers, reducers, silence }: Note): Job {
  const each = <T>(count: number, make: (index: number) => T) =>
    Array.from({ length: Math.min(count, mostWorkers) }, (_, index) => make(index));
  return {
    object,
    start,
    silence,
    workers: each(Number(workers), () => ({ lastBeat: start, silent: false, slowdown: 1 })),
    tasks: { map: [], reduce: each(reducers, (index) => newTask("reduce", index)) },
  };
}

function newTask(phase: Phase, index: number): Task {
  return { phase, name: `${phase} ${index + 1}`, attempts: [] };
}

function apply(job: Job, op: string, at: number, note: Note): void {
  const task = job.tasks[note.phase ?? "map"]?.[note.index];
  const worker = job.workers[note.worker];
  if (op === "split") job.tasks.map.push({ ...newTask("map", note.index), place: `${note.file}:${note.line}` });
  else if (op === "lines" && task) task.lines = note.lines;
  else if (op === "data" && task) Object.assign(task, { before: note.before, after: note.after });
  else if (op === "silent" && worker) worker.silent = true;
  else if (op === "fault" && worker) worker.slowdown = note.slowdown;
  else if (op === "heartbeat" && Array.isArray(note.workers)) {
    for (const index of note.workers) Object.assign(job.workers[index] ?? {}, { lastBeat: at, silent: false });
  } else if (op === "start" && task && worker) {
    const { number, backup = false } = note;
    worker.attempt = { task, number, backup, worker: note.worker, start: at, outcome: "running" };
    worker.silent = false;
    task.attempts.push(worker.attempt);
  } else if (op === "end" && task && worker?.attempt) {
    worker.attempt.outcome = note.outcome;
    worker.attempt = undefined;
    if (note.outcome === "done") Object.assign(task, { counters: note.counters ?? {}, sent: note.sent });
  }
}

export function stateOf({ counters, attempts }: Task): "waiting" | "running" | "failed" | "done" {
  if (counters) return "done";
  if (attempts.some(({ outcome }) => outcome === "running")) return "running";
  return attempts.at(-1)?.outcome === "failed" ? "failed" : "waiting";
}

export function doneCount(tasks: Task[]): number {
  return tasks.filter((task) => task.counters).length;
}

export function isDone({ tasks }: Job): boolean {
  return doneCount(tasks.map) === tasks.map.length && doneCount(tasks.reduce) === tasks.reduce.length;
}

/** Whether a job that is not done will get no further than it is at `cursor`. */
export function isAbandoned({ object }: Job, trace: Trace, cursor: number): boolean {
  const last = trace.indexes("note").findLast((index) => trace.object.get(index) === object) ?? 0;
  return trace.indexes("verdict").length > 0 && last < trace.endOf(cursor);
}
