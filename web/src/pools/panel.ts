import type { Panel } from "../panel.ts";
import type { Trace } from "../trace/trace.ts";

/** Whether a trace has a pool or a metric, even one whose every job was lost. */
export function isMeasured(trace: Trace): boolean {
  const isPool = (index: number) => trace.op.get(index) === "pool";
  return trace.indexes("sample").length + trace.indexes("gauge").length > 0 || trace.indexes("object").some(isPool);
}

export default {
  id: "pools",
  title: "Pools",
  wanted: ({ trace, result }) => Boolean(result?.pools) || isMeasured(trace),
  load: () => import("./view.ts"),
} satisfies Panel;
