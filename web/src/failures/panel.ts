import type { Panel } from "../panel.ts";
import { troublesOf } from "../trace/failures.ts";

export default {
  id: "failures",
  title: "Failures",
  wanted: ({ trace }) => troublesOf(trace).length > 0,
  load: () => import("./view.ts"),
} satisfies Panel;
