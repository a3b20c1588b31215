// Finds code that still waits when a run ends, with a check ahead of it. That takes a stack at each await, so
// after the first schedule it goes on only for a body that starts something and does not await it.

import { promiseHooks } from "node:v8";
import { currentRun } from "../run/scope.ts";
import { isUsers, type Place, placeIn, type Site, stackBelow } from "../text/places.ts";
import { owesCheck } from "../text/source.ts";

/** Taking a stack is slow. */
const maxPromises = 20_000;

const isChaining = (site: Site) => !site.getFileName() && /^(then|catch|finally)$/.test(site.getFunctionName() ?? "");

interface Wait {
  readonly site: Site;
  readonly kind: "await" | "then";
}

const owes = ({ site, kind }: Wait) => owesCheck(placeIn([site]), kind);

export class Awaits {
  /** The awaits and the calls of `then` that have not gone on, by the promises that V8 makes for them. */
  private readonly pending = new Map<Promise<unknown>, Wait>();
  /** The calls of `then` whose own promise nothing has awaited directly. */
  private readonly chains = new Map<Promise<unknown>, Wait>();
  /** The promises of the user's async functions that nothing has awaited yet. */
  private readonly loose = new Set<Promise<unknown>>();
  private readonly wrappers = new WeakMap<Promise<unknown>, Promise<unknown>>();
  private needed = false;
  private promises = 0;
  private stopHooks: (() => void) | undefined;

  constructor() {
    const init = (promise: Promise<unknown>, parent?: Promise<unknown>) => {
      if ((this.needed && !parent) || this.promises > maxPromises || !currentRun()) return;
      this.promises++;
      const sites = stackBelow(init, 5).filter((site) => site.getFileName() !== "node:internal/promise_hooks");
      this.note(promise, parent, sites);
    };
    const forget = (promise: Promise<unknown>) => void this.pending.delete(promise);
    this.stopHooks = promiseHooks.createHook({ init, before: forget, settled: forget }) as () => void;
  }

  /** Gives where the run that is ending waits before a check, if anywhere. */
  endRun(): Place | undefined {
    if (!this.stopHooks) return undefined;
    const owing = [...this.pending.values()].find(owes);
    this.needed ||= owing !== undefined || this.loose.size > 0 || [...this.chains.values()].some(owes);
    this.pending.clear();
    this.chains.clear();
    this.loose.clear();
    this.promises = 0;
    if (!this.needed) this.stop();
    return owing && placeIn([owing.site]);
  }

  stop(): void {
    this.stopHooks?.();
    this.stopHooks = undefined;
  }

  private note(promise: Promise<unknown>, parent: Promise<unknown> | undefined, sites: Site[]): void {
    const first = sites.findIndex((site) => !isChaining(site));
    const site = sites[first];
    const byUser = site !== undefined && !site.isAsync() && isUsers(site.getFileName());
    if (!parent) {
      if (byUser && first === 0) this.loose.add(promise);
      return;
    }
    // What the user chains to a promise has to be awaited in its place. V8 makes a promise of any other
    // value that is awaited, and names the waiting function's own as its parent.
    const chained = byUser && first > 0;
    const wasLoose = this.loose.delete(parent);
    if (wasLoose && chained) this.loose.add(promise);
    else if (wasLoose && byUser) this.wrappers.set(promise, parent);
    const own = this.wrappers.get(parent);
    if (own) this.loose.add(own);
    if (!chained) this.chains.delete(parent);
    if (!byUser || first > 1) return;
    const wait: Wait = { site, kind: chained ? "then" : "await" };
    this.pending.set(promise, wait);
    if (chained) this.chains.set(promise, wait);
  }
}
