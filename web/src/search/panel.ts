import type { Panel } from "../panel.ts";
import { mount } from "./view.ts";

export default {
  id: "search",
  title: "Search",
  ownResults: true,
  wanted: ({ recorded }) => !recorded,
  load: async () => ({ mount }),
} satisfies Panel;
