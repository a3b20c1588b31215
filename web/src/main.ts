import "./styles/page.css";
import { openFile } from "./documents/files.ts";
import { Workspace } from "./documents/workspace.ts";
import { fill } from "./dom.ts";
import { HttpTransport } from "./engine/http.ts";
import type { Transport } from "./engine/transport.ts";
import { WasmTransport } from "./engine/wasm.ts";
import { messageOf } from "./format.ts";
import { Runner } from "./runner.ts";
import { Searcher } from "./searcher.ts";
import { Store } from "./store.ts";
import { layOut } from "./views/layout.ts";
import { notify } from "./views/notice.ts";
import { followTheme } from "./views/theme.ts";

// The bundler notes on <body> what this build has. Without a wasm, the engine is `hocket play`.
const { wasm, worker = "", size, manual } = document.body.dataset;

function startEngine(store: Store): Transport {
  if (!wasm) return new HttpTransport();
  const transport = new WasmTransport({ wasm, worker, size: Number(size) }, (loaded) => store.set({ loaded }));
  // In this order, so that the wasm is not downloaded twice. A run reports a failed download, and
  // without the service worker the page just needs the network.
  transport
    .load()
    .then(() => navigator.serviceWorker.register("offline.js"))
    .catch(() => {});
  return transport;
}

async function start(): Promise<void> {
  const store = new Store();
  const transport = startEngine(store);
  const runner = new Runner(store, transport);
  const searcher = new Searcher(store, transport, runner);
  const workspace = new Workspace(store, runner, searcher);
  followTheme(store);
  fill(document.body, ...layOut({ store, transport, runner, searcher, workspace }, manual));

  const asked = transport instanceof HttpTransport ? transport.given() : undefined;
  const given = await asked?.catch((error) => void notify(messageOf(error)));
  if (given instanceof File && !location.hash) await openFile(given, store, workspace);
  if (store.state.opened === 0) await workspace.start(given instanceof File ? undefined : given);
}

void start();
