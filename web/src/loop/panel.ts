import type { Panel } from "../panel.ts";

export default {
  id: "loop",
  title: "Event loop",
  wanted: ({ trace }) => trace.isAsync && !trace.onServices,
  load: () => import("./view.ts"),
} satisfies Panel;
