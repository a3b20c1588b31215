// Watches the process during a search: which scope makes what, and what runs when it should not.

import { createHook, executionAsyncResource } from "node:async_hooks";
import { owner } from "../run/context.ts";
import type { Run, Scope } from "../run/run.ts";
import { type Owned, runningScope, turn } from "../run/scope.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";

/** Is told of each async resource, other than a promise, that a turn's code makes. */
export type Claim = (scope: Scope, type: string, resource: object) => void;

/** Is told of every async resource, with the run whose turn has made it, and of every callback. */
export interface Watcher {
  made(resource: object, run: Run | undefined): void;
  before(resource: object): void;
  after(): void;
}

/** Gives the function that ends the watch. */
export function watch(session: Session, claim: Claim, watcher?: Watcher): () => void {
  const hook = createHook({
    init(_id, type, _trigger, resource: Owned) {
      const scope = runningScope();
      const inTurn = scope?.run.inTurn;
      if (scope !== undefined) resource[owner] = scope;
      if (inTurn && type !== "PROMISE") claim(scope, type, resource);
      watcher?.made(resource, inTurn ? scope.run : undefined);
    },
    after: watcher?.after,
    before() {
      const resource = executionAsyncResource() as Owned;
      const scope = resource[owner];
      watcher?.before(resource);
      // A service's driver may keep connections and queues from one schedule to the next.
      if (!scope || scope.run.inTurn || scope.call || !("then" in resource)) return;
      if (scope.run.over && scope.run.epoch !== undefined) return;
      if (!scope.run.over || (scope.run.session === session && !turn.exclusive)) {
        session.abandon(mistakes.wokenFromOutside);
      } else if (turn.exclusive) {
        session.abandon(mistakes.leftOver("code that has just been woken"));
      }
    },
  }).enable();
  return () => hook.disable();
}
