// Real work that is no part of a schedule, such as a handshake. A turn lasts until all of it is done.

import { clearTimeout } from "../node/timers.ts";
import { owner } from "../run/context.ts";
import type { Owned } from "../run/scope.ts";
import { compare, type Lineage } from "./lineage.ts";

/** A result that is ready to be handed to the code that waits for it. */
export interface Delivery {
  readonly cause: Lineage;
  deliver(): void;
}

interface DriverTimer extends Owned {
  _destroyed: boolean;
  _idleTimeout?: number;
  _repeat?: number | null;
  _onTimeout?: (...args: unknown[]) => void;
  _timerArgs?: unknown[];
}

/** A driver that waits no longer than this is only giving way. */
const shortDelay = 1;

export class Plumbing {
  private readonly wake: () => void;
  private readonly awaited = new Map<() => boolean, string>();
  /** The resources whose next callback is awaited. */
  private readonly callbacks = new Map<object, string>();
  private readonly deliveries: Delivery[] = [];
  private timers: DriverTimer[] = [];

  /** wake is called when something is done. */
  constructor(wake: () => void) {
    this.wake = wake;
  }

  /** Waits for a condition, which is looked at again after each of Node's callbacks. */
  until(what: string, done: () => boolean): void {
    this.awaited.set(done, what);
  }

  /** Waits until the function that it gives is called. */
  expect(what: string): () => void {
    const never = () => false;
    this.until(what, never);
    return () => {
      this.awaited.delete(never);
      this.wake();
    };
  }

  /** Waits for a result, and then delivers it in its place among the others. */
  hold(what: string, cause: Lineage): (deliver: () => void) => void {
    const done = this.expect(what);
    return (deliver) => {
      this.deliveries.push({ cause, deliver });
      done();
    };
  }

  untilCallback(what: string, resource: object): void {
    this.callbacks.set(resource, what);
  }

  /** Is called before each callback of a resource. */
  calledBack(resource: object): void {
    this.callbacks.delete(resource);
  }

  /** A driver's timer stays real. A time-out or an idle timer belongs to no schedule. */
  addTimer(resource: object): void {
    const timer = resource as DriverTimer;
    if (!timer._repeat && (timer._idleTimeout ?? 0) <= shortDelay) {
      this.until("a driver's timer", () => timer._destroyed);
      return;
    }
    timer[owner] = null;
    if (!timer._repeat) this.timers.push(timer);
  }

  /** Gives the callbacks of the drivers' timers of this schedule that are still set for up to so long, and clears those. */
  takeTimers(longest: number): (() => void)[] {
    const isDue = (timer: DriverTimer) => !timer._destroyed && (timer._idleTimeout ?? 0) <= longest;
    const due = this.timers.filter(isDue);
    this.timers = this.timers.filter((timer) => !timer._destroyed && !isDue(timer));
    return due.map((timer) => () => {
      const { _onTimeout: callback, _timerArgs: args = [] } = timer;
      clearTimeout(timer as unknown as NodeJS.Timeout);
      callback?.apply(timer, args);
    });
  }

  /** Words one thing that is not done, if there is any. */
  busy(): string | undefined {
    for (const [done, what] of this.awaited) {
      if (!done()) return what;
      this.awaited.delete(done);
    }
    return this.callbacks.values().next().value;
  }

  /** Takes the delivery with the first cause, of its own and of others. */
  next(others: Delivery[]): Delivery | undefined {
    const [first] = [...this.deliveries, ...others].sort((a, b) => compare(a.cause, b.cause));
    const own = first ? this.deliveries.indexOf(first) : -1;
    if (own >= 0) this.deliveries.splice(own, 1);
    return first;
  }

  /** Is called when a schedule is over. */
  forget(): void {
    this.timers = [];
    this.awaited.clear();
    this.callbacks.clear();
    for (const { deliver } of this.deliveries.splice(0)) deliver();
  }
}
