import "./styles/page.css";
import type { App } from "./app.ts";
import { Workspace } from "./documents/workspace.ts";
import { fill, h } from "./dom.ts";
import { HttpTransport } from "./engine/http.ts";
import { WasmTransport } from "./engine/wasm.ts";
import { messageOf } from "./format.ts";
import { Runner } from "./runner.ts";
import { Searcher } from "./searcher.ts";
import { Store } from "./store.ts";
import { Timeline } from "./timeline/timeline.ts";
import { challengeBanner } from "./views/challenge.ts";
import { controls } from "./views/controls.ts";
import { header } from "./views/header.ts";
import { notify } from "./views/notice.ts";
import { outputView } from "./views/output.ts";
import { picker } from "./views/picker.ts";
import { sourceView } from "./views/source.ts";
import { splitter } from "./views/splitter.ts";
import { statusView } from "./views/status.ts";
import { tabsView } from "./views/tabs.ts";
import { followTheme } from "./views/theme.ts";

// The bundler notes on <body> what this build has. Without a wasm, the engine is `hocket play`.
const { wasm, worker = "", size, manual } = document.body.dataset;

function layOut(app: App): void {
  const { store } = app;
  const timeline = new Timeline(store);
  const source = sourceView(app);
  const run = h(
    "section",
    { class: "pane run", "aria-label": "Debugger" },
    controls(store, timeline),
    timeline.element,
    picker(app),
  );
  store.watch(["stale"], ({ stale }) => run.classList.toggle("stale", stale));
  const main = h(
    "main",
    {},
    h(
      "div",
      { class: "column left" },
      source.element,
      splitter("horizontal", "Height of the editor"),
      outputView(store),
    ),
    splitter("vertical", "Width of the editor"),
    h(
      "div",
      { class: "column right" },
      h("div", { class: "stage" }, challengeBanner(app), statusView(store, source.editor), run),
      splitter("horizontal", "Height of the timeline"),
      tabsView(app),
    ),
  );
  // Tests and benchmarks wait on these.
  store.watch(["running", "search", "status"], ({ running, search, status, opened }) => {
    main.toggleAttribute("data-idle", !running && !search?.running && status.tone !== "busy");
    main.dataset.opened = String(opened);
  });
  fill(document.body, header(app, timeline, manual), main);
}

async function start(): Promise<void> {
  const store = new Store();
  const transport = wasm
    ? new WasmTransport({ wasm, worker, size: Number(size) }, (loaded) => store.set({ loaded }))
    : new HttpTransport();
  const runner = new Runner(store, transport);
  const searcher = new Searcher(store, transport, runner);
  const workspace = new Workspace(store, runner, searcher);
  followTheme(store);
  layOut({ store, transport, runner, searcher, workspace });

  if (transport instanceof HttpTransport) {
    await workspace.start(await transport.file().catch((error) => void notify(messageOf(error))));
    return;
  }
  await workspace.start();
  // Only now, so that the wasm is not downloaded twice. Where either step fails, the page just needs the network.
  await transport
    .load()
    .then(() => navigator.serviceWorker.register("offline.js"))
    .catch(() => {});
}

void start();
