// What went wrong in a real run, job by job.

import { plural } from "../format.ts";
import { countBelow } from "./column.ts";
import type { Trace } from "./trace.ts";

/** The ways in which a job is lost, by their names in a trace, in words. */
export const losses = new Map([
  ["rejected", "rejected"],
  ["timeout", "timed out"],
  ["failed", "failed"],
  ["lost", "lost"],
  ["cancelled", "cancelled"],
]);

export interface Trouble {
  /** The events at which the last attempt that went wrong began and ended. */
  start: number;
  end: number;
  /** One of `losses`. It is "retried" if a later attempt succeeded, and "skipped" for bad records. */
  fate: string;
  name: string;
  /** The job's number, if it has one. */
  job: number;
  text: string;
  /** How many attempts went wrong, or how many records were skipped. */
  times: number;
}

/** In the order of their ends. A cancellation was asked for, and is no trouble. */
export function troublesOf(trace: Trace): Trouble[] {
  if (!trace.header.real) return [];
  const all = trace.tasks.size ? troubledTasks(trace) : [...troubledJobs(trace), ...skippedRecords(trace)];
  return [...all, ...turnedAway(trace)].sort((a, b) => a.end - b.end);
}

export function isFailure({ fate }: Trouble): boolean {
  return losses.has(fate);
}

/** Such as "2 failures, 1 job that succeeded on a retry". */
export function tallyOf(troubles: Trouble[]): string {
  const failures = troubles.filter(isFailure).length;
  const retried = troubles.filter(({ fate }) => fate === "retried").length;
  const skipped = troubles.reduce((sum, { fate, times }) => sum + (fate === "skipped" ? times : 0), 0);
  const parts = [
    failures && plural(failures, "failure"),
    retried && `${plural(retried, "job")} that succeeded on a retry`,
    skipped && plural(skipped, "skipped record"),
  ];
  return parts.filter(Boolean).join(", ");
}

function wentWrong(trace: Trace, index: number): boolean {
  return losses.has(trace.op.get(index)) && trace.op.get(index) !== "cancelled";
}

function troubleAt(trace: Trace, start: number, end: number, name: string): Trouble {
  return { start, end, fate: trace.op.get(end), name, job: 0, text: trace.text.get(end), times: 1 };
}

/** The occupy event that a vacate event closes. */
function startOf(trace: Trace, vacate: number): number {
  const lane = trace.objects.get(trace.object.get(vacate))?.lanes.get(trace.lane.get(vacate)) ?? [];
  return lane[countBelow(lane, vacate) - 1] ?? vacate;
}

/** Commands, requests and the tasks of map/reduce, which live in lanes. */
function troubledJobs(trace: Trace): Iterable<Trouble> {
  const byJob = new Map<string | number, Trouble>();
  for (const end of trace.indexes("vacate")) {
    if (byJob.size === 0 && !wentWrong(trace, end)) continue;
    const start = startOf(trace, end);
    const job = trace.value.get(start);
    const phaseTask = /^(map|reduce) \d+(?= \(|$)/.exec(trace.name.get(start))?.[0];
    const key = job || phaseTask || `event ${end}`;
    const earlier = byJob.get(key);
    if (wentWrong(trace, end)) {
      const trouble = troubleAt(trace, start, end, phaseTask ?? trace.name.get(start));
      byJob.set(key, { ...trouble, job, times: (earlier?.times ?? 0) + 1 });
    } else if (earlier && trace.op.get(end) === "done") earlier.fate = "retried";
  }
  return byJob.values();
}

function* skippedRecords(trace: Trace): Generator<Trouble> {
  for (const { op, index, data } of trace.events("note")) {
    const { skipped, firstSkipped } = (data as { counters?: Record<string, unknown> } | undefined)?.counters ?? {};
    if (op !== "end" || !skipped) continue;
    const start = startOf(trace, index - 1);
    const trouble = troubleAt(trace, start, index - 1, trace.name.get(start));
    yield { ...trouble, fate: "skipped", text: String(firstSkipped), times: Number(skipped) };
  }
}

/** Tasks that failed, or whose attempts in a pool did. One that only passes on another's error is left out. */
function troubledTasks(trace: Trace): Iterable<Trouble> {
  const byTask = new Map<number, Trouble>();
  for (const end of trace.indexes("vacate").filter((index) => wentWrong(trace, index))) {
    const start = startOf(trace, end);
    const task = trace.task.get(start);
    const times = (byTask.get(task)?.times ?? 0) + 1;
    byTask.set(task, { ...troubleAt(trace, start, end, trace.taskName(task)), times });
  }
  const thrownBelow = new Set<string>();
  for (const { index, task, op, text } of trace.events("end")) {
    const attempt = byTask.get(task);
    if (attempt) Object.assign(attempt, op === "done" ? { fate: "retried" } : { text });
    if (op !== "failed") continue;
    const parent = trace.by.get(trace.spawnOf(task));
    // The pool has counted the attempts that a job runs as tasks of their own.
    const told = attempt || byTask.has(parent) || thrownBelow.has(`${task} ${text}`);
    if (!told) byTask.set(task, troubleAt(trace, trace.spawnOf(task), index, trace.taskName(task)));
    thrownBelow.add(`${parent} ${text}`);
  }
  return byTask.values();
}

/** Jobs that never got a lane. Unless it was rejected, one in a task file is told of as a task. */
function* turnedAway(trace: Trace): Generator<Trouble> {
  for (const { index, object, name } of trace.events("note")) {
    const isPool = trace.objects.get(object)?.type === "pool";
    const isTask = trace.tasks.size > 0 && trace.op.get(index) !== "rejected";
    if (!isPool || isTask || !wentWrong(trace, index)) continue;
    yield troubleAt(trace, index, index, name || `a job of ${trace.objectName(object)}`);
  }
}
