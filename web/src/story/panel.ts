import type { Panel } from "../panel.ts";
import { mount, storyOf } from "./view.ts";

export default {
  id: "story",
  title: "Story",
  wanted: ({ trace }) => storyOf(trace).length > 0,
  load: async () => ({ mount }),
} satisfies Panel;
