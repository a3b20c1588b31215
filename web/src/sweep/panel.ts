import type { Panel } from "../panel.ts";
import { isMeasured } from "../pools/panel.ts";

export default {
  id: "sweep",
  title: "Sweep",
  ownResults: true,
  wanted: ({ declared, trace }) => declared.length > 0 && isMeasured(trace),
  load: () => import("./view.ts"),
} satisfies Panel;
