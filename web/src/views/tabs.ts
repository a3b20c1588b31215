import { panels as discovered } from "#collected";
import type { App } from "../app.ts";
import { fill, h } from "../dom.ts";
import { messageOf } from "../format.ts";
import { fade } from "../inputs.ts";
import type { Panel, PanelContext } from "../panel.ts";
import type { Store } from "../store.ts";
import { icon } from "./icons.ts";

const leading = ["state", "search"];
const rank = ({ id }: Panel) => (leading.includes(id) ? leading.indexOf(id) : leading.length);
const panels = discovered.toSorted((a, b) => rank(a) - rank(b));

/** One panel and its tab. The view is loaded when it first comes to the front. */
class Tab {
  readonly button: HTMLButtonElement;
  readonly root: HTMLElement;
  private mounted = false;
  /** The reactions that were put off while it was hidden. */
  private readonly missed = new Set<Parameters<PanelContext["watch"]>[1]>();

  constructor(
    readonly panel: Panel,
    private readonly app: App,
  ) {
    const { id, title } = panel;
    const onclick = () => app.store.set({ panel: id });
    this.button = h(
      "button",
      { type: "button", role: "tab", id: `tab-${id}`, "aria-controls": `panel-${id}`, hidden: true, onclick },
      title,
    );
    this.root = h("div", {
      class: "panel",
      role: "tabpanel",
      id: `panel-${id}`,
      "aria-labelledby": `tab-${id}`,
      tabindex: 0,
    });
  }

  select(selected: boolean): void {
    Object.assign(this.button, { ariaSelected: String(selected), tabIndex: selected ? 0 : -1 });
    this.root.hidden = !selected;
    if (!selected) return;
    for (const react of this.missed) react(this.app.store.state);
    this.missed.clear();
    if (!this.mounted) void this.mount();
  }

  private async mount(): Promise<void> {
    this.mounted = true;
    const watch: PanelContext["watch"] = (keys, react) =>
      this.app.store.watch(keys, (state) => (this.root.hidden ? this.missed.add(react) : react(state)));
    try {
      const view = await this.panel.load();
      fill(this.root);
      view.mount(this.root, { ...this.app, watch });
    } catch (error) {
      this.mounted = false;
      fill(this.root, h("p", { class: "empty" }, `This view could not be loaded: ${messageOf(error)}`));
    }
  }
}

export function tabsView(app: App): HTMLElement {
  const { store } = app;
  const tabs = panels.map((panel) => new Tab(panel, app));
  const offered = () => tabs.filter((tab) => !tab.button.hidden);
  let opened = 0;

  store.watch(["result", "running"], (state) => {
    // While a document's first run is under way, there is nothing to go by.
    if (opened > 0 && (state.running || state.unstarted)) return;
    const before = opened === state.opened ? offered() : tabs.slice(0, leading.length);
    opened = state.opened;
    for (const tab of tabs) tab.button.hidden = !tab.panel.wanted(state);
    const fresh = before.length ? offered().find((tab) => !before.includes(tab)) : undefined;
    const kept = offered().find(({ panel }) => panel.id === state.panel);
    const front = fresh ?? kept ?? offered()[0];
    if (front !== kept) store.set({ panel: front?.panel.id ?? "" });
  });
  store.watch(["stale"], ({ stale }) => {
    for (const { root, panel } of tabs) fade(root, stale && !panel.ownResults);
  });
  store.watch(["panel"], ({ panel }) => {
    for (const tab of tabs) tab.select(tab.panel.id === panel);
  });

  const onkeydown = ({ key }: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!by) return;
    const row = offered();
    const next = row.at((row.findIndex(({ panel }) => panel.id === store.state.panel) + by) % row.length);
    next?.button.click();
    next?.button.focus();
  };
  const list = h("div", { class: "tabs", role: "tablist", onkeydown }, ...tabs.map((tab) => tab.button));
  const bar = h("div", { class: "bar" }, list, widener(store));
  return h("section", { class: "pane panels", "aria-label": "Details" }, bar, ...tabs.map((tab) => tab.root));
}

function widener(store: Store): HTMLElement {
  const label = h("span");
  const onclick = () => store.set({ wide: !store.state.wide });
  store.watch(["wide"], ({ wide }) => fill(label, wide ? "Show the editor" : "More room"));
  return h("button", { type: "button", class: "quiet small push widener", onclick }, icon("sidebar"), label);
}
