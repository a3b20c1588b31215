import type { Panel } from "../panel.ts";
import { failuresOf } from "../trace/failures.ts";
import { mount } from "./view.ts";

export default {
  id: "failures",
  title: "Failures",
  wanted: ({ trace }) => failuresOf(trace).length > 0,
  load: async () => ({ mount }),
} satisfies Panel;
