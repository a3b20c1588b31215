import type { Workspace } from "./documents/workspace.ts";
import type { Transport } from "./engine/transport.ts";
import type { Runner } from "./runner.ts";
import type { Searcher } from "./searcher.ts";
import type { Store } from "./store.ts";

/** What the views are given: the state, and the parts that act on it. */
export interface App {
  store: Store;
  transport: Transport;
  runner: Runner;
  searcher: Searcher;
  workspace: Workspace;
}
