// Carries out the engine's orders, from the first schedule to the last.

import type { Report } from "../../hocket.d.ts";
import { Begin, Ending, Order } from "../engine/engine.ts";
import { callingFile, isRunners, isTransport } from "../node/callers.ts";
import { replaceGlobals } from "../node/globals.ts";
import { Guard } from "../node/guard.ts";
import { type Claim, watch } from "../node/hooks.ts";
import { mayBeIO } from "../node/io.ts";
import { Patches } from "../node/patches.ts";
import { fakeable, Timers } from "../node/timers.ts";
import { type Steps, until } from "../node/waiting.ts";
import { owner } from "../run/context.ts";
import { Exchanges } from "../run/exchanges.ts";
import { Flows } from "../run/flows.ts";
import { Run } from "../run/run.ts";
import { currentRun, type Owned, turn } from "../run/scope.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";
import { pump } from "./pump.ts";

export interface Result {
  report: Report;
  /** The error behind the failure, counting from 1 in Session.thrown. */
  thrown: number;
  mistake: string;
}

export interface Subject {
  body(setup: unknown): unknown;
  showPrints: boolean;
  /** Is called between schedules, and throws to end the search. */
  checkWanted(): void;
}

/** How long the first deadlock that real I/O could explain is given to resolve. */
const graceTime = 400;

/** Takes the process over, searches, and puts everything back. */
export async function search(session: Session, subject: Subject): Promise<Result | { mistake: string }> {
  const patches = new Patches();
  replaceGlobals(patches, subject.showPrints);
  const driver = new Driver(session, subject, new Guard(session, patches, () => true));
  const unwatch = watch(session, driver.claim);
  try {
    return await pump(driver.steps());
  } finally {
    driver.closeRun();
    turn.exclusive = undefined;
    unwatch();
    patches.restore();
  }
}

class Driver {
  private readonly session: Session;
  private readonly subject: Subject;
  private readonly guard: Guard;
  private readonly timers = new Timers();
  private readonly realTimers = fakeable();
  private readonly underVitest = Boolean(process.env.VITEST);
  private run: Run | undefined;
  private firstExchanges: Exchanges | undefined;
  private runs = 0;
  private graceGiven = false;

  constructor(session: Session, subject: Subject, guard: Guard) {
    this.session = session;
    this.subject = subject;
    this.guard = guard;
  }

  readonly claim: Claim = (scope, type, resource) => {
    if (type !== "Timeout" && type !== "Immediate") {
      if (mayBeIO(type, resource)) this.guard.suspect(scope, type, resource);
      return;
    }
    if (scope.call?.real) return;
    const file = type === "Timeout" || scope.call || this.underVitest ? callingFile() : "";
    if (isRunners(file) || (isTransport(file) && (type === "Timeout" || scope.call))) (resource as Owned)[owner] = null;
    else this.timers.add(scope, type, resource);
  };

  private readonly review = (): void => {
    this.guard.review();
    this.timers.review();
  };

  *steps(): Steps<Result | { mistake: string }> {
    const { session } = this;
    const { engine } = session;
    while (session.mistake === undefined) {
      const order = engine.go.next();
      const kind = order & 7;
      const number = order >> 3;
      if (kind === Order.over) return JSON.parse(engine.read("result"));
      if (kind === Order.finish) {
        yield* this.finish(this.run as Run, number);
        continue;
      }
      const prepared = kind === Order.begin ? yield* this.setUp() : undefined;
      yield "turn";
      const run = kind === Order.begin ? this.openRun(number) : (this.run as Run);
      run.inTurn = true;
      turn.exclusive = run;
      if (kind === Order.begin) run.begin(this.subject.body.bind(undefined, prepared));
      else if (kind === Order.fire) run.jobs[number]?.fire();
      else run.jobs[number]?.reply?.(kind === Order.lose ? engine.read("lost") : undefined);
      yield "drain";
      turn.exclusive = undefined;
      this.review();
      if (run.serving.size > 0) yield* this.guard.awaitServices(run, this.review, true);
      run.endTurn();
    }
    return { mistake: session.mistake };
  }

  closeRun(): void {
    this.run?.close();
    this.run = undefined;
    this.timers.release();
  }

  private *setUp(): Steps<unknown> {
    this.subject.checkWanted();
    const { setup } = this.session.options;
    let prepared: unknown;
    if (!setup) return undefined;
    yield (async () => {
      prepared = await setup();
    })();
    return prepared;
  }

  private openRun(how: number): Run {
    const run = new Run(this.session);
    if (how & Begin.compared) run.exchanges = new Exchanges();
    if (how & Begin.traced) run.flows = new Flows(run.engine, () => run.inTurn && currentRun() === run);
    this.run = run;
    this.runs++;
    return run;
  }

  private compare(exchanges: Exchanges): void {
    const difference = this.firstExchanges && exchanges.differenceFrom(this.firstExchanges);
    if (difference) this.session.doubt ??= mistakes.stateOutlives(difference);
    this.firstExchanges = exchanges;
  }

  private *finish(run: Run, ending: number): Steps {
    if (ending === Ending.ended) run.conclude();
    if (run.exchanges) this.compare(run.exchanges);
    // I/O that no hook shows looks like a deadlock, until it wakes the run.
    if (ending === Ending.deadlocked && !this.graceGiven && (this.runs === 1 || run.serving.size > 0)) {
      this.graceGiven = true;
      yield* until(this.session, graceTime, () => false);
    }
    if (fakeable().some((now, i) => now !== this.realTimers[i])) this.session.abandon(mistakes.fakeTimers);
    this.closeRun();
  }
}
