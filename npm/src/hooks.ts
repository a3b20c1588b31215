// Watches the process during a search: which scope makes what, and what runs when it should not.

import { createHook, executionAsyncResource } from "node:async_hooks";
import { mayBeIO } from "./io.ts";
import * as mistakes from "./mistakes.ts";
import { type Owned, owner, type Scope, shared } from "./scope.ts";
import type { Search } from "./search.ts";
import { setByRunner, VirtualImmediate, VirtualTimeout } from "./timers.ts";

/** Gives the function that ends the watch. */
export function watch(search: Search): () => void {
  const hook = createHook({
    init(_id, type, _trigger, resource: Owned) {
      const inherited = (executionAsyncResource() as Owned)[owner];
      const scope = inherited === undefined ? shared.exclusive?.scope : inherited;
      if (scope === undefined) return;
      resource[owner] = scope;
      if (scope && type !== "PROMISE") takeOver(scope, type, resource);
    },
    before() {
      const resource = executionAsyncResource() as Owned;
      const scope = resource[owner];
      // A service's driver may keep connections and queues from one schedule to the next.
      if (!scope || scope.run.inTurn || scope.call || !("then" in resource)) return;
      if (scope.run === search.run || (scope.run.search === search && !shared.exclusive)) {
        search.abandon(mistakes.wokenFromOutside);
      } else if (shared.exclusive) {
        search.abandon(mistakes.leftOver("code that has just been woken"));
      }
    },
  }).enable();
  return () => hook.disable();
}

function takeOver(scope: Scope, type: string, resource: Owned): void {
  const { run, call } = scope;
  if (!run.inTurn || call?.real) return;
  if (type === "Timeout" || type === "Immediate") {
    if (setByRunner()) resource[owner] = null;
    else run.addTimer(type === "Timeout" ? new VirtualTimeout(scope, resource) : new VirtualImmediate(scope, resource));
  } else if (mayBeIO(type, resource)) {
    run.suspect(scope, type, resource);
  }
}
