import type { App } from "../app.ts";
import { h } from "../dom.ts";
import { fade } from "../inputs.ts";
import { Timeline } from "../timeline/timeline.ts";
import { challengeBanner } from "./challenge.ts";
import { controls } from "./controls.ts";
import { header } from "./header.ts";
import { outputView } from "./output.ts";
import { picker } from "./picker.ts";
import { sourceView } from "./source.ts";
import { splitter } from "./splitter.ts";
import { statusView } from "./status.ts";
import { tabsView } from "./tabs.ts";
import { welcome } from "./welcome.ts";

/** Puts the views in their places. `manual` is its address, if this build has one. */
export function layOut(app: App, manual: string | undefined): HTMLElement[] {
  const { store } = app;
  const timeline = new Timeline(store);
  const source = sourceView(app);
  const choices = picker(app);
  const run = h(
    "section",
    { class: "pane run", "aria-label": "Debugger" },
    controls(store, timeline),
    timeline.element,
    choices,
  );
  const left = [source.element, splitter("horizontal", "Height of the editor"), outputView(store)];
  const stage = h("div", { class: "stage" }, challengeBanner(app), statusView(app, source.editor), run);
  const right = [stage, splitter("horizontal", "Height of the timeline"), tabsView(app)];
  const main = h(
    "main",
    {},
    h("div", { class: "column left" }, ...left),
    splitter("vertical", "Width of the editor"),
    h("div", { class: "column right" }, ...right),
  );
  store.watch(["stale"], ({ stale }) => {
    for (const part of [timeline.element, choices]) fade(part, stale);
  });
  store.watch(["wide"], ({ wide }) => main.classList.toggle("wide", wide));
  store.watch(["trace"], ({ trace }) => main.classList.toggle("sourceless", !trace.header.source));
  store.watch(["recorded", "trace"], ({ recorded, trace }) =>
    main.classList.toggle("silent", recorded && trace.indexes("print").length === 0),
  );
  // Tests and benchmarks wait on these.
  store.watch(["running", "search", "status"], ({ running, search, status, opened }) => {
    main.toggleAttribute("data-idle", !running && !search?.running && status.tone !== "busy");
    main.dataset.opened = String(opened);
  });
  return [header(app, timeline, manual), welcome(app), main];
}
