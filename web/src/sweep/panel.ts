import type { Panel } from "../panel.ts";

export default {
  id: "sweep",
  title: "Sweep",
  wanted: ({ declared, trace }) => declared.length > 0 && trace.indexes("sample").length > 0,
  load: () => import("./view.ts"),
} satisfies Panel;
