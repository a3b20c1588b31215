import type { App } from "../app.ts";
import { blank } from "../documents/document.ts";
import { countDrafts } from "../documents/drafts.ts";
import { embedded } from "../documents/storage.ts";
import { h } from "../dom.ts";
import logo from "../icon.svg";
import type { Timeline } from "../timeline/timeline.ts";
import { openGallery } from "./gallery.ts";
import { type Icon, icon, iconButton } from "./icons.ts";
import { fileMenu } from "./menu.ts";
import { dismissNotice } from "./notice.ts";
import { linkTo, openShare } from "./share.ts";
import { toggleTheme } from "./theme.ts";
import { startTutorial } from "./welcome.ts";

const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** The bar on top, and the keyboard shortcuts of its buttons. `manual` is its address, if this build has one. */
export function header(app: App, timeline: Timeline, manual: string | undefined): HTMLElement {
  const { store, runner, searcher } = app;
  // On a phone it is under the editor, perhaps off the screen.
  const revealTimeline = () => timeline.element.scrollIntoView({ block: "nearest" });
  const run = () => {
    dismissNotice();
    searcher.stop();
    void runner.run();
    revealTimeline();
  };
  const findBugs = () => {
    dismissNotice();
    void searcher.search();
    revealTimeline();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!store.state.recorded && commitField()) (event.shiftKey ? findBugs : run)();
  });

  const stop = action("stop", "Stop", "", () => {
    runner.stop();
    searcher.stop();
  });
  store.watch(["running", "search"], ({ running, search }) => {
    stop.disabled = !running && !search?.running;
  });
  const runButton = action("play", "Run", "", run, `${modifier}+Enter`);
  const searchButton = action("bug", "Find bugs", "", findBugs, `${modifier}+Shift+Enter`);
  // A program runs by itself, so the button to press is Find bugs, unless it is a model of load or did not finish.
  store.watch(["running", "trace", "recorded"], ({ running, trace, result, recorded }) => {
    runButton.disabled = searchButton.disabled = recorded;
    if (running) return;
    const isModel = [...trace.objects.values()].some(({ lanes }) => lanes.size > 0);
    const searchable = result !== undefined && !isModel;
    searchButton.classList.toggle("primary", searchable);
    runButton.classList.toggle("primary", !searchable && !recorded);
  });
  const actions = h("div", { class: "actions" }, searchButton, runButton, stop);

  if (embedded) return h("header", { class: "embedded" }, brand(), actions, h("div", { class: "extras" }, wayOut(app)));
  return h(
    "header",
    {},
    brand(),
    action("grid", "Examples", "quiet examples", () => openGallery(app)),
    action("plus", "New", "quiet", () => app.workspace.open(blank)),
    draftsButton(app),
    actions,
    h(
      "div",
      { class: "extras" },
      h("button", { type: "button", class: "quiet manual", onclick: () => startTutorial(app) }, "Tutorial"),
      manual && h("a", { class: "button quiet manual", href: manual }, "Manual"),
      action("share", "Share", "quiet compact", () => void openShare(app)),
      iconButton("theme", "Switch between light and dark", { onclick: () => toggleTheme(store) }),
      fileMenu(app, timeline, manual),
    ),
  );
}

function draftsButton(app: App): HTMLElement {
  const button = action("file", "Drafts", "quiet", () => openGallery(app, "drafts"));
  const tally = button.appendChild(h("span", { class: "badge", "aria-hidden": "true" }));
  const recount = () => Object.assign(tally, { textContent: countDrafts(), hidden: countDrafts() === 0 });
  // The keeper sets this whenever it has stored something.
  app.store.watch(["unkept"], recount);
  addEventListener("storage", recount);
  addEventListener("close", recount, true);
  return button;
}

/** Makes the field that is being typed in report its value, as leaving it would. False if that is no valid value. */
function commitField(): boolean {
  const field = document.activeElement;
  if (!(field instanceof HTMLInputElement)) return true;
  field.blur();
  field.focus();
  return field.reportValidity();
}

function action(picture: Icon, label: string, kind: string, onclick: () => void, shortcut?: string): HTMLButtonElement {
  return h("button", { type: "button", class: kind, onclick, title: shortcut }, icon(picture), h("span", {}, label));
}

function brand(): HTMLElement {
  return h("h1", { class: "brand" }, h("img", { src: new URL(logo, import.meta.url).href, alt: "" }), "Hocket");
}

/** From an iframe to the whole page, with the reader's edits and position. */
function wayOut({ store }: App): HTMLElement {
  const link = h(
    "a",
    { class: "button quiet", target: "_blank", rel: "noopener", href: `./${location.hash}` },
    "Open in Hocket",
  );
  let latest = 0;
  store.watch(["cursor", "replay"], async (state) => {
    const turn = ++latest;
    // A program too large for a link keeps the last link that fitted.
    const made = state.opened > 0 && (await linkTo(state).catch(() => undefined));
    if (made && turn === latest) link.href = made.link;
  });
  return link;
}
