import type { Panel } from "../panel.ts";

export default {
  id: "mapreduce",
  title: "Map/reduce",
  // A dropped file keeps the tab, so that it can be taken out again if the job refuses it.
  wanted: ({ trace, files }) =>
    Object.keys(files).length > 0 || [...trace.objects.values()].some(({ type }) => type === "mapreduce"),
  load: () => import("./view.ts"),
} satisfies Panel;
