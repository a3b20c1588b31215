import type { Panel } from "../panel.ts";

export default {
  id: "statements",
  title: "Statements",
  wanted: ({ trace }) => trace.onServices,
  load: () => import("./view.ts"),
} satisfies Panel;
