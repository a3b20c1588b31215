// One schedule: what its code has started, and what has to be looked at when a turn ends.

import type { RemoteOptions } from "../../hocket.d.ts";
import type { Engine } from "../engine/engine.ts";
import * as mistakes from "../text/mistakes.ts";
import { here, type Place, placeOfError } from "../text/places.ts";
import { describeError, isCheck, isThenable, outcomeAsJSON } from "../text/words.ts";
import { capture } from "./context.ts";
import type { Exchanges } from "./exchanges.ts";
import type { Flows } from "./flows.ts";
import { active, type Session } from "./session.ts";

/** The body of one schedule, or one call of a service in it, with all that its callbacks lead to. */
export interface Scope {
  readonly run: Run;
  readonly call?: Serving;
}

export interface Service {
  readonly name: string;
  readonly options: RemoteOptions;
  /** The run that made it. One from outside any run serves them all. */
  readonly run: Run | undefined;
}

/** A call, as its service's code sees it. */
export interface Serving {
  readonly name: string;
  readonly service: Service;
  /** Only real I/O, or another call, can let the service go on. */
  readonly stalled: boolean;
  /** How many virtual timers, sleeps and calls the service's code waits for. */
  waits: number;
  /** The service has started real I/O. */
  real: boolean;
  /** The service has called back, and that has given a promise. */
  waitForCaller(callback: Promise<unknown>): void;
}

/** A call, a timer or a sleep. The engine says when its events happen. */
export interface Job {
  /** The call arrives, or the time has come. */
  fire(): void;
  /** The call's reply, or with lost the message of a RemoteError. */
  reply?(lost?: string): void;
}

const maxClockReads = 5_000_000;
const maxPrinted = 1 << 20;

export class Run {
  readonly session: Session;
  readonly engine: Engine;
  readonly go: Engine["go"];
  readonly scope: Scope = { run: this };
  /** Only a traced run has them. */
  flows: Flows | undefined;
  /** Only the first run, and its repetition at the end, keep them. */
  exchanges: Exchanges | undefined;
  /** By the engine's numbers. */
  readonly jobs: Job[] = [];
  /** The calls that have arrived, and whose service has not returned. */
  readonly serving = new Set<Serving>();
  readonly invariants: (() => unknown)[] = [];
  outcome: (() => unknown) | undefined;
  fetch: typeof fetch | undefined;
  /** A turn lasts until its microtasks have run, and the real I/O that it started is done. */
  inTurn = false;
  over = false;
  /** With real services, what Date says when the schedule begins. */
  epoch: number | undefined;
  /** The same for the monotonic clocks, in nanoseconds, and how often those have been read. */
  monotonic: { readonly performance: bigint; readonly hrtime: bigint; readings: number } | undefined;

  private failed = false;
  private steps = 0;
  private printed = "";
  private clockReads = 0;
  private readonly services = new Map<Service, number>();

  constructor(session: Session) {
    this.session = session;
    this.engine = session.engine;
    this.go = session.engine.go;
  }

  /** Says whether the engine is listening. With real services, a run that has failed goes on to clean up. */
  get open(): boolean {
    return this.inTurn && (!this.failed || this.epoch !== undefined);
  }

  /** Says whether the code of a scope can start something now. If it should not be running at all, that ends the search. */
  mayAct(scope: Scope, what: string): boolean {
    if (this.inTurn) {
      this.session.wake?.();
    } else if (this.over) {
      active.session?.abandon(mistakes.leftOver(what), here());
    } else {
      this.session.abandon(scope.call ? mistakes.unseenIO(scope.call.name) : mistakes.wokenFromOutside, here());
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

  /** Tells the engine of a traced run where the running code stands. */
  standHere(): void {
    this.flows?.standAt(this.flows.origin().place);
  }

  /** The same for a place that is known, in any run. */
  standAt(place: Place | undefined): void {
    this.go.at(this.flows?.current.number ?? 0, this.engine.place(place));
  }

  /**
   * Gives what find gave at the same step of an earlier schedule, if that had the same mark. It saves taking
   * a stack for each remote and invariant, which would be a tenth of a short run.
   */
  asBefore<T>(mark: string, find: () => T): T {
    const { found } = this.session;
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
    if (this.failed) return;
    this.failed = true;
    this.go.at(this.flows?.thrower(error).number ?? 0, this.engine.place(placeOfError(error)));
    this.go.fail(check, this.engine.text(prefix), this.engine.text(text), this.session.thrown.push(error));
  }

  /** A reading that counts makes calls take time, and may be a choice. */
  readClock(counts = true): number {
    this.clockReads++;
    if (this.clockReads > maxClockReads) {
      this.session.abandon(mistakes.spinsOnClock, here());
      throw new Error(mistakes.spinsOnClock);
    }
    return counts ? this.go.readClock() : this.go.now();
  }

  print(line: string, isOutput: boolean): void {
    if (isOutput && this.printed.length < maxPrinted) this.printed += `${line}\n`;
    if (!this.flows || !this.open) return;
    this.standHere();
    this.go.print(this.engine.text(line));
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
    this.over = true;
  }

  private inScope<T>(work: () => T): T {
    return capture(this.scope).runInAsyncScope(work);
  }
}
