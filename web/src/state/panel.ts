import type { Panel } from "../panel.ts";
import { mount } from "./view.ts";

export default {
  id: "state",
  title: "State",
  wanted: ({ recorded }) => !recorded,
  load: async () => ({ mount }),
} satisfies Panel;
