import type { Panel } from "../panel.ts";

export default {
  id: "loop",
  title: "Event loop",
  wanted: ({ trace }) => trace.isAsync,
  load: () => import("./view.ts"),
} satisfies Panel;
