// One schedule: what its code has started, and what has to be looked at when a turn ends.

import type { Call, Service } from "./call.ts";
import type { Engine } from "./engine.ts";
import { type Flow, Flows } from "./flows.ts";
import { describeIO } from "./io.ts";
import * as mistakes from "./mistakes.ts";
import { here, type Place, placeOfError } from "./places.ts";
import { capture, type Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import type { VirtualImmediate, VirtualTimeout } from "./timers.ts";
import { describeError, isCheck, isThenable, outcomeAsJSON } from "./words.ts";

type Timer = VirtualTimeout | VirtualImmediate;

interface Suspect {
  readonly scope: Scope;
  readonly type: string;
  readonly resource: object;
  readonly place: Place | undefined;
}

const maxClockReads = 5_000_000;
const maxPrinted = 1 << 20;

export class Run {
  readonly search: Search;
  readonly engine: Engine;
  readonly go: Engine["go"];
  readonly scope: Scope = { run: this };
  /** Only a traced run has them. */
  readonly flows: Flows | undefined;
  /** Calls, timers and sleeps, by the engine's numbers. */
  readonly jobs: { fire(): void }[] = [];
  /** The calls that have arrived, and whose service has not returned. */
  readonly serving = new Set<Call>();
  readonly invariants: (() => unknown)[] = [];
  outcome: (() => unknown) | undefined;
  fetch: typeof fetch | undefined;
  /** A turn lasts until its microtasks have run, and the real I/O of its services is done. */
  inTurn = false;

  private failed = false;
  private steps = 0;
  private printed = "";
  private clockReads = 0;
  private readonly services = new Map<Service, number>();
  private readonly timers: Timer[] = [];
  /** The timers and the resources that are new since the last review. */
  private readonly newTimers: Timer[] = [];
  private readonly suspects: Suspect[] = [];

  constructor(search: Search, traced: boolean) {
    this.search = search;
    this.engine = search.engine;
    this.go = search.engine.go;
    this.flows = traced ? new Flows(this) : undefined;
  }

  /** Says whether the engine is listening to this run. */
  get open(): boolean {
    return this.inTurn && !this.failed;
  }

  /** Says whether the code of a scope can start something now. If it should not be running at all, that ends the search. */
  mayAct(scope: Scope, what: string): boolean {
    if (this.inTurn) {
      this.search.wake?.();
    } else if (this !== this.search.run) {
      this.search.active?.abandon(mistakes.leftOver(what), here());
    } else {
      this.search.abandon(scope.call ? mistakes.unseenIO(scope.call.name) : mistakes.wokenFromOutside, here());
    }
    return this.open;
  }

  begin(body: () => unknown): void {
    const returned = () => void (this.open && this.go.returned());
    const threw = (error: unknown) => this.fail(error, "main");
    capture(this.scope).runInAsyncScope(() => {
      try {
        const result = body();
        if (isThenable(result)) Promise.resolve(result).then(returned, threw);
        else returned();
      } catch (error) {
        threw(error);
      }
    });
  }

  /** Where the running code stands, for a trace. */
  origin(): { flow: Flow; place: Place | undefined } | undefined {
    if (!this.flows) return undefined;
    const flow = this.flows.current;
    return { flow, place: (this.flows.detailed ? here() : undefined) ?? flow.place };
  }

  standHere(): void {
    this.standAt(this.origin()?.place);
  }

  standAt(place: Place | undefined, flow = this.flows?.current): void {
    if (place || flow) this.go.at(flow?.number ?? 0, this.search.placeNumber(place));
  }

  /**
   * Gives what find gave at the same step of an earlier schedule, if that had the same mark. It saves taking
   * a stack for each remote and invariant, which would be a tenth of a short run.
   */
  asBefore<T>(mark: string, find: () => T): T {
    const { found } = this.search;
    const key = `${this.steps++} ${mark}`;
    if (!found.has(key)) found.set(key, find());
    return found.get(key) as T;
  }

  serviceNumber(service: Service): number {
    let number = this.services.get(service);
    if (number === undefined) {
      const { within = Infinity, ordered = false, fails = 0 } = service.options;
      number = this.go.service(this.engine.text(service.name), within, ordered, fails);
      this.services.set(service, number);
    }
    return number;
  }

  /** Ends the run with an error that nothing caught. */
  fail(error: unknown, where: string): void {
    if (this.open) this.failWith(error, isCheck(error), `${where} failed with `, describeError(error));
  }

  failWith(error: unknown, check: boolean, prefix: string, text: string): void {
    this.failed = true;
    this.go.at(this.flows?.thrower(error).number ?? 0, this.search.placeNumber(placeOfError(error)));
    this.go.fail(check, this.engine.text(prefix), this.engine.text(text), this.search.thrown.push(error));
  }

  now(): number {
    if (++this.clockReads > maxClockReads) {
      this.search.abandon(mistakes.spinsOnClock, here());
      throw new Error(mistakes.spinsOnClock);
    }
    return this.go.now();
  }

  print(line: string, isOutput: boolean): void {
    if (isOutput && this.printed.length < maxPrinted) this.printed += `${line}\n`;
    if (!this.flows || !this.open) return;
    this.standHere();
    this.go.print(this.engine.text(line));
  }

  /** A service's timer waits for the review, since it stays real if the service does real I/O. */
  addTimer(timer: Timer): void {
    this.newTimers.push(timer);
    if (!timer.scope.call && this.open) timer.start();
  }

  suspect(scope: Scope, type: string, resource: object): void {
    this.suspects.push({ scope, type, resource, place: scope.call ? undefined : here() });
  }

  startsIO(scope: Scope, what: string, place: Place | undefined): void {
    if (scope.call) scope.call.real = true;
    else this.search.abandon(mistakes.realIO(what), place);
  }

  /** Looks at what the code has started. Its microtasks have run, and Node's event loop has not gone on. */
  review(): void {
    if (this.suspects.length + this.newTimers.length === 0) return;
    for (const { scope, type, resource, place } of this.suspects.splice(0)) {
      const what = describeIO(type, resource);
      if (what) this.startsIO(scope, what, place);
    }
    for (const timer of this.newTimers.splice(0)) {
      timer.disarm();
      if (timer.scope.call?.real) {
        timer.stayReal(timer.real);
        continue;
      }
      this.timers.push(timer);
      if (timer.scope.call && this.open) timer.start();
    }
  }

  endTurn(): void {
    if (this.invariants.length > 0 && this.open) {
      try {
        this.go.broken(1 + this.inScope(() => this.invariants.findIndex((holds) => !holds())));
      } catch (error) {
        this.failWith(error, isCheck(error), "an invariant threw ", describeError(error));
      }
    }
    this.inTurn = false;
    this.clockReads = 0;
  }

  /** Gives the engine the outcome of a run that has not failed. */
  conclude(): void {
    const { outcome } = this;
    try {
      const json = outcome ? this.inScope(() => outcomeAsJSON(outcome())) : JSON.stringify(this.printed);
      this.go.outcome(this.engine.text(json), !outcome);
    } catch (error) {
      this.failWith(error, isCheck(error), "outcome() failed with ", describeError(error));
    }
  }

  close(): void {
    this.inTurn = false;
    this.flows?.stop();
    for (const timer of this.newTimers.splice(0)) {
      timer.disarm();
      timer.release();
    }
    for (const timer of this.timers.splice(0)) timer.release();
  }

  private inScope<T>(work: () => T): T {
    return capture(this.scope).runInAsyncScope(work);
  }
}
