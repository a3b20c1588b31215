import type { Trace } from "./trace.ts";

/** The ways in which a job is lost, by their names in a trace, in words. */
export const losses = new Map([
  ["rejected", "rejected"],
  ["timeout", "timed out"],
  ["failed", "failed"],
  ["lost", "lost"],
  ["cancelled", "cancelled"],
]);

/** The events at which something went wrong in a real run, in order. A cancellation was asked for, and is none. */
export function failuresOf(trace: Trace): number[] {
  if (!trace.header.real) return [];
  const isLoss = (index: number) => losses.has(trace.op.get(index)) && trace.op.get(index) !== "cancelled";
  // A job that is a task ends as one. Any other fails in a lane, or is turned away before it gets one.
  const isPool = (index: number) => trace.objects.get(trace.object.get(index))?.type === "pool";
  const ends = trace.tasks.size
    ? [trace.indexes("end"), trace.indexes("note").filter((index) => isPool(index) && trace.op.get(index) !== "failed")]
    : [trace.indexes("vacate"), trace.indexes("note").filter(isPool)];
  return ends.flatMap((indexes) => indexes.filter(isLoss)).sort((a, b) => a - b);
}
