// Moves Node's timers onto the virtual clock.
//
// Replacing setTimeout would miss every reference that a module took before the search, such as
// `const { setTimeout } = require("node:timers/promises")`, and Node's own, as in AbortSignal.timeout.
// So Node makes its timer as ever, and an async hook takes it over. That rests on the fields below,
// which checkTimers tries before each search.

import { createHook } from "node:async_hooks";
import timers from "node:timers";
import { capture } from "../run/context.ts";
import type { Job, Scope } from "../run/run.ts";
import * as mistakes from "../text/mistakes.ts";

type Callback = (...args: unknown[]) => void;

interface Timeout extends NodeJS.Timeout {
  _onTimeout: Callback;
  _timerArgs?: unknown[];
  _idleTimeout: number;
  _repeat: number | null;
}

interface Immediate extends NodeJS.Immediate {
  _onImmediate: Callback;
  _argv?: unknown[];
  _destroyed: boolean;
}

const nothing = () => {};
const farAway = 2 ** 31 - 1;

/** Node's own functions, as they were when the search began. The body may yet turn fakes on. */
export let { setImmediate, clearImmediate, setTimeout, clearTimeout } = timers;

/** The globals that a runner's fake timers replace. */
export const fakeable = (): unknown[] => [globalThis.setTimeout, globalThis.setInterval, globalThis.setImmediate, Date];

/** Gives the reason why timers cannot be taken over, if there is one. */
export function checkTimers(): string | undefined {
  ({ setImmediate, clearImmediate, setTimeout, clearTimeout } = timers);
  const made: Partial<Timeout & Immediate>[] = [];
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === "Timeout" || type === "Immediate") made.push({ ...resource });
    },
  }).enable();
  globalThis.clearTimeout(globalThis.setTimeout(nothing, 7));
  globalThis.clearInterval(globalThis.setInterval(nothing, 7));
  clearImmediate(setImmediate(nothing));
  hook.disable();
  const marked = [...fakeable(), process.nextTick].some((fake) => "clock" in Object(fake) || "isMock" in Object(fake));
  if (made.length < 3 || marked || Date.name !== "Date") return mistakes.fakeTimers;
  const known = made[0]?._onTimeout && made[0]._idleTimeout === 7 && made[1]?._repeat === 7 && made[2]?._onImmediate;
  return known ? undefined : mistakes.unknownTimers;
}

abstract class Timer implements Job {
  readonly scope: Scope;
  abstract readonly real: object;
  private readonly context;
  private readonly origin;
  /** Undefined until the engine knows of it. */
  private job: number | undefined;
  private due = true;
  private held = true;

  constructor(scope: Scope, real: Timeout | Immediate) {
    this.scope = scope;
    this.context = capture(scope);
    this.origin = scope.run.flows?.origin();
    const hold = (held: boolean) => () => {
      this.hold(held);
      return real;
    };
    Object.assign(real, { ref: hold(true), unref: hold(false), hasRef: () => this.held });
  }

  /** The engine's kind of timer, and the delay. */
  protected abstract setting(): [kind: number, ms: number];
  protected abstract call(): void;
  /** Is called before Node's event loop goes on. */
  disarm(): void {}
  /** Is called when the run is over. */
  release(): void {}
  /** Gives the timer back to Node, in place of start. */
  protected abstract restore(): void;

  /** Puts it on the virtual clock. */
  start(): void {
    const { run, call } = this.scope;
    if (!this.due) return;
    if (call) call.waits++;
    run.flows?.standAt(this.origin?.place, this.origin?.flow);
    this.job = run.go.timer(...this.setting());
    run.jobs[this.job] = this;
    if (!this.held) run.go.hold(this.job, false);
  }

  stayReal(): void {
    const { real } = this;
    for (const name of ["ref", "unref", "hasRef", "refresh"]) Reflect.deleteProperty(real, name);
    if (!this.due) return;
    if (!this.held) (real as Timeout).unref();
    this.restore();
  }

  fire(): void {
    const { run } = this.scope;
    this.setDue(false);
    if (run.flows && this.origin) run.flows.current = this.origin.flow;
    try {
      this.context.runInAsyncScope(this.call, this);
    } catch (error) {
      run.fail(error, `a callback of ${["setImmediate", "setTimeout", "setInterval"][this.setting()[0]]}`);
    }
  }

  protected hold(held: boolean): void {
    this.held = held;
    if (this.job !== undefined && this.scope.run.open) this.scope.run.go.hold(this.job, held);
  }

  protected clear(): void {
    this.setDue(false);
    if (this.job !== undefined && this.scope.run.open) this.scope.run.go.clear(this.job);
  }

  protected refresh(): void {
    if (this.job === undefined || !this.scope.run.mayAct(this.scope, "a timer")) return;
    this.setDue(true);
    this.scope.run.go.refresh(this.job);
  }

  private setDue(due: boolean): void {
    if (this.scope.call && this.job !== undefined) this.scope.call.waits += Number(due) - Number(this.due);
    this.due = due;
  }
}

/** Node's timer stays set, for weeks from now, so that every way to clear it still works. */
class VirtualTimeout extends Timer {
  readonly real: Timeout;
  private readonly delay: number;
  private readonly args: unknown[];
  private callback: Callback | null;

  constructor(scope: Scope, resource: object) {
    const real = resource as Timeout;
    const held = real.hasRef();
    super(scope, real);
    this.real = real;
    this.delay = real._idleTimeout;
    this.args = real._timerArgs ?? [];
    this.callback = real._onTimeout;
    if (!held) this.hold(false);
    real._idleTimeout = farAway;
    real.refresh = () => {
      if (this.callback) this.refresh();
      return real;
    };
    Object.defineProperty(real, "_onTimeout", {
      get: () => nothing,
      set: (callback) => {
        this.callback = callback;
        if (!callback) this.clear();
      },
    });
  }

  protected setting(): [number, number] {
    return [this.real._repeat ? 2 : 1, this.delay];
  }

  protected call(): void {
    this.callback?.apply(this.real, this.args);
    if (this.callback && this.real._repeat) this.refresh();
  }

  override release(): void {
    const { callback } = this;
    clearTimeout(this.real);
    this.callback = callback; // so that a later schedule's refresh is noticed
  }

  protected restore(): void {
    Object.defineProperty(this.real, "_onTimeout", { value: this.callback, writable: true });
    this.real._idleTimeout = this.delay;
    this.real.refresh();
  }
}

class VirtualImmediate extends Timer {
  readonly real: Immediate;
  private readonly callback: Callback;
  /** Clearing Node's immediate may forget them. */
  private readonly args: unknown[];

  constructor(scope: Scope, resource: object) {
    const real = resource as Immediate;
    const { ref } = real;
    super(scope, real);
    ref.call(real); // Node is about to, and counts on it
    this.real = real;
    this.callback = real._onImmediate;
    this.args = real._argv ?? [];
    real._onImmediate = () => this.watchClearing();
  }

  protected setting(): [number, number] {
    return [0, 0];
  }

  protected call(): void {
    this.callback.apply(this.real, this.args);
  }

  private watched = false;

  override disarm(): void {
    if (this.watched) return;
    if (this.real._destroyed) this.clear();
    clearImmediate(this.real);
    this.watchClearing();
  }

  /** Once Node is done with the immediate, only clearImmediate asks whether it is destroyed. */
  private watchClearing(): void {
    this.watched = true;
    Object.defineProperty(this.real, "_onImmediate", { get: () => nothing, set: nothing });
    Object.defineProperty(this.real, "_destroyed", {
      get: () => {
        this.clear();
        return true;
      },
      set: nothing,
    });
  }

  protected restore(): void {
    setImmediate(() => this.call());
  }
}

/** The timers of the schedule under way. */
export class Timers {
  private readonly started: Timer[] = [];
  /** Those that are new since the last review. */
  private readonly fresh: Timer[] = [];

  /** Takes over a new Timeout or Immediate. A service's waits for the review, since it stays real if the service does real I/O. */
  add(scope: Scope, type: string, resource: object): void {
    const timer = type === "Timeout" ? new VirtualTimeout(scope, resource) : new VirtualImmediate(scope, resource);
    this.fresh.push(timer);
    if (!scope.call && scope.run.open) timer.start();
  }

  /** Is called when the microtasks have run, and Node's event loop has not gone on. */
  review(): void {
    if (this.fresh.length === 0) return;
    for (const timer of this.fresh.splice(0)) {
      const { run, call } = timer.scope;
      timer.disarm();
      if (call?.real) {
        timer.stayReal();
        continue;
      }
      this.started.push(timer);
      if (call && run.open) timer.start();
    }
  }

  /** Is called when the run is over. */
  release(): void {
    for (const timer of this.fresh) timer.disarm();
    for (const timer of [...this.fresh.splice(0), ...this.started.splice(0)]) timer.release();
  }
}
