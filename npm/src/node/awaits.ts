// Finds code that still waits when a run ends, with a check ahead of it. That takes a stack at each await, so
// after the first schedule it goes on only for a body that starts something and does not await it.

import { promiseHooks } from "node:v8";
import { currentRun } from "../run/scope.ts";
import { isUsers, type Place, placeIn, type Site, stackBelow } from "../text/places.ts";
import { owesCheck } from "../text/source.ts";

/** Taking a stack is slow. */
const maxPromises = 20_000;

const isChaining = (site: Site) => !site.getFileName() && /^(then|catch|finally)$/.test(site.getFunctionName() ?? "");

export class Awaits {
  /** The awaits and the calls of `then` that have a check ahead, by the promises that V8 makes for them. */
  private readonly owing = new Map<Promise<unknown>, Place>();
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
    const forget = (promise: Promise<unknown>) => void this.owing.delete(promise);
    this.stopHooks = promiseHooks.createHook({ init, before: forget, settled: forget }) as () => void;
  }

  /** Gives where the run that is ending waits before a check, if anywhere. */
  endRun(): Place | undefined {
    if (!this.stopHooks) return undefined;
    const [place] = this.owing.values();
    this.needed ||= this.loose.size > 0 || place !== undefined;
    this.owing.clear();
    this.loose.clear();
    this.promises = 0;
    if (!this.needed) this.stop();
    return place;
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
    const place = byUser && first < 2 ? placeIn([site]) : undefined;
    if (!place || !owesCheck(place, chained ? "then" : "await")) return;
    this.owing.set(promise, place);
    if (chained && !this.needed) this.loose.add(promise);
  }
}
