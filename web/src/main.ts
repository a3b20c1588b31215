import "./styles/page.css";
import { openFile } from "./documents/files.ts";
import { Workspace } from "./documents/workspace.ts";
import { fill } from "./dom.ts";
import { HttpTransport } from "./engine/http.ts";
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

async function start(): Promise<void> {
  const store = new Store();
  const transport = wasm
    ? new WasmTransport({ wasm, worker, size: Number(size) }, (loaded) => store.set({ loaded }))
    : new HttpTransport();
  const runner = new Runner(store, transport);
  const searcher = new Searcher(store, transport, runner);
  const workspace = new Workspace(store, runner, searcher);
  followTheme(store);
  fill(document.body, ...layOut({ store, transport, runner, searcher, workspace }, manual));

  if (transport instanceof HttpTransport) {
    const given = await transport.given().catch((error) => void notify(messageOf(error)));
    if (given instanceof File && !location.hash) await openFile(given, store, workspace);
    if (store.state.opened === 0) await workspace.start(given instanceof File ? undefined : given);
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
