import type { Panel } from "../panel.ts";
import { mount } from "./view.ts";

export default {
  id: "processor",
  title: "Processor",
  wanted: ({ result }) => Boolean(result?.processor),
  load: async () => ({ mount }),
} satisfies Panel;
