import type { Trace } from "../trace/trace.ts";

/** What a trace says about one pool, or about the program's own metrics (object 0). */
export interface Measures {
  object: number;
  /** The indexes of the events that changed the length of its queue. */
  queue: number[];
  samples: Map<string, number[]>;
  /** How many jobs were lost, by the way they ended. */
  lost: Map<string, number>;
}

export const losses = new Map([
  ["rejected", "rejected"],
  ["timeout", "timed out"],
  ["failed", "failed"],
  ["cancelled", "cancelled"],
]);

export function measuresOf(trace: Trace): Measures[] {
  const found = new Map<number, Measures>();
  const at = (index: number): Measures => {
    const object = trace.object.get(index);
    const measures = found.get(object) ?? { object, queue: [], samples: new Map(), lost: new Map() };
    found.set(object, measures);
    return measures;
  };
  for (const index of trace.indexes("gauge")) {
    if (trace.name.get(index) === "queue") at(index).queue.push(index);
  }
  for (const index of trace.indexes("sample")) {
    const { samples } = at(index);
    const name = trace.name.get(index);
    if (!samples.has(name)) samples.set(name, []);
    samples.get(name)?.push(trace.value.get(index));
  }
  for (const index of trace.indexes("note")) {
    const how = losses.get(trace.op.get(index));
    if (how && found.has(trace.object.get(index))) at(index).lost.set(how, (at(index).lost.get(how) ?? 0) + 1);
  }
  const rank = ({ object }: Measures) => (trace.objects.get(object)?.type === "pool" ? 0 : object ? 1 : 2);
  return [...found.values()].sort((a, b) => rank(a) - rank(b) || a.object - b.object);
}

/** The smallest of the sorted values that the given share of them does not exceed. */
export function percentile(sorted: Float64Array, share: number): number {
  return sorted[Math.max(0, Math.ceil(share * sorted.length - 1e-9) - 1)] ?? 0;
}

export interface Histogram {
  width: number;
  centres: number[];
  counts: number[];
}

/** Sorts values into at most 50 bins of a round width. */
export function histogram(sorted: Float64Array): Histogram {
  const least = Math.min(0, sorted[0] ?? 0);
  const rough = ((sorted.at(-1) ?? 0) - least || 1) / 48;
  const power = 10 ** Math.floor(Math.log10(rough));
  const width = [1, 2, 5, 10].map((factor) => factor * power).find((round) => round >= rough) ?? rough;
  const first = Math.floor(least / width);
  const binOf = (value: number) => Math.floor(value / width) - first;
  const counts = new Array<number>(binOf(sorted.at(-1) ?? 0) + 1).fill(0);
  for (const value of sorted) counts[binOf(value)] = (counts[binOf(value)] ?? 0) + 1;
  return { width, centres: counts.map((_, bin) => (first + bin + 0.5) * width), counts };
}
