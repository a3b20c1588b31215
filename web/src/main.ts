import "./styles/page.css";
import { examples } from "#collected";
import { startFromDisk } from "./documents/disk.ts";
import { Workspace } from "./documents/workspace.ts";
import { fill } from "./dom.ts";
import { HttpTransport } from "./engine/http.ts";
import { ShippedResults } from "./engine/shipped.ts";
import type { Transport } from "./engine/transport.ts";
import { WasmTransport } from "./engine/wasm.ts";
import { Runner } from "./runner.ts";
import { Searcher } from "./searcher.ts";
import { Store } from "./store.ts";
import { layOut } from "./views/layout.ts";
import { followTheme } from "./views/theme.ts";
import { startTutorial } from "./views/welcome.ts";

// The bundler notes on <body> what this build has. Without a wasm, the engine is `hocket play`.
const { wasm, worker = "", size, results = "", manual } = document.body.dataset;

function startEngine(store: Store): Transport {
  if (!wasm) return new HttpTransport();
  const transport = new WasmTransport({ wasm, worker, size: Number(size) }, (loaded) => store.set({ loaded }));
  const loading = transport.load();
  // The service worker waits for this lock, so that storing a release does not slow the engine's download.
  // A run reports a failed download, and without the service worker the page just needs the network.
  void navigator.locks?.request("hocket download", { mode: "shared" }, () => loading.catch(() => {}));
  loading.then(() => navigator.serviceWorker.register("offline.js")).catch(() => {});
  return new ShippedResults(transport, examples, results);
}

async function start(): Promise<void> {
  const store = new Store();
  const transport = startEngine(store);
  const runner = new Runner(store, transport);
  const searcher = new Searcher(store, transport, runner);
  const workspace = new Workspace(store, runner, searcher);
  followTheme(store);
  const app = { store, transport, runner, searcher, workspace };
  fill(document.body, ...layOut(app, manual));
  const wantsTutorial = new URLSearchParams(location.search).has("tutorial");
  await (transport instanceof HttpTransport ? startFromDisk(app, transport) : workspace.start());
  if (wantsTutorial) {
    history.replaceState(history.state, "", location.pathname);
    startTutorial(app);
  }
}

void start();
