// The faults that a visitor adds with a click. They are kept in the store, and so in share links.

import type { App } from "../app.ts";
import { h } from "../dom.ts";
import { duration } from "../format.ts";
import { isDone, type Job } from "./job.ts";

export type FaultKind = "crash" | "slow";

/** As in the `faults` of `mapReduce`. */
interface Fault {
  worker: number;
  at: number;
  kind: FaultKind;
  factor?: number;
}

const slowdown = 10;
/** An attempt takes at least 20 ms, so this far into one it is still under way. */
const midAttempt = 10;

/**
 * Adds a fault just after the cursor, and stays there to let the visitor watch what follows. At the
 * end of a job there is nothing left to disturb, so it goes into the worker's first attempt.
 */
export function inflict({ store, runner }: App, job: Job, worker: number, kind: FaultKind): void {
  const { trace, cursor, faults, stale } = store.state;
  // The job on show does not have the last fault yet, so its times would be wrong for another.
  if (stale) return;
  const over = isDone(job) || cursor >= trace.steps;
  const starts = [...job.tasks.map, ...job.tasks.reduce]
    .flatMap(({ attempts }) => attempts)
    .flatMap((attempt) => (attempt.worker === worker ? attempt.start : []));
  const time = over ? (starts.length ? Math.min(...starts) : job.start) + midAttempt : trace.timeAt(cursor) + 1;
  const fault: Fault = { worker: worker + 1, at: time - job.start, kind, ...(kind === "slow" && { factor: slowdown }) };
  store.set({ faults: [...faults, fault] });
  void runner.run(over ? {} : { cursor: cursor + 1 });
}

/** A button for each added fault, which takes it away. */
export function addedFaults({ store }: App): HTMLElement[] {
  const { faults } = store.state;
  return faults.map((fault, index) => {
    const { worker, at, kind } = (fault ?? {}) as Partial<Fault>;
    const text = `worker ${worker} ${kind === "crash" ? "killed" : "slowed"} at ${duration(Number(at))}`;
    return undoButton(text, () => store.set({ faults: faults.toSpliced(index, 1) }));
  });
}

export function undoButton(text: string, onclick: () => void): HTMLElement {
  const attributes = { type: "button", class: "small undo", "aria-label": `Undo: ${text}`, "data-key": text, onclick };
  return h("button", attributes, h("span", {}, text), "×");
}
