import type { Panel } from "../panel.ts";

export default {
  id: "pools",
  title: "Pools",
  wanted: ({ trace }) => trace.indexes("sample").length + trace.indexes("gauge").length > 0,
  load: () => import("./view.ts"),
} satisfies Panel;
