// Carries out the engine's orders, from the first schedule to the last.

import type { Report } from "../../hocket.d.ts";
import { Begin, Cleaning, Ending, Order } from "../engine/engine.ts";
import { Awaits } from "../node/awaits.ts";
import { callingFile, isRunners, isTransport } from "../node/callers.ts";
import { Checks } from "../node/checks.ts";
import { closeDebugger } from "../node/debugger.ts";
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
import type { Services } from "../services/services.ts";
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
  const services = session.options.services && new (await import("../services/services.ts")).Services(session);
  const patches = new Patches();
  replaceGlobals(patches, subject.showPrints);
  const guard = new Guard(session, patches, (scope) => !services?.searches(scope));
  const checks = new Checks(patches, String(subject.body));
  const driver = new Driver(session, subject, guard, checks, services);
  const unwatch = watch(session, driver.claim, services?.watcher);
  try {
    await services?.open();
    // Each wait for a real service leaves the rest of a batch unused.
    return await pump(session, driver.steps(), services ? 3 : 64);
  } finally {
    driver.closeRun();
    driver.awaits.stop();
    closeDebugger();
    turn.exclusive = undefined;
    await services?.close();
    unwatch();
    patches.restore();
  }
}

class Driver {
  readonly awaits = new Awaits();
  private readonly session: Session;
  private readonly subject: Subject;
  private readonly guard: Guard;
  private readonly services: Services | undefined;
  private readonly checks: Checks;
  private readonly timers = new Timers();
  private readonly realTimers = fakeable();
  private readonly underVitest = Boolean(process.env.VITEST);
  private run: Run | undefined;
  private firstExchanges: Exchanges | undefined;
  private runs = 0;
  private graceGiven = false;

  constructor(session: Session, subject: Subject, guard: Guard, checks: Checks, services: Services | undefined) {
    this.session = session;
    this.subject = subject;
    this.guard = guard;
    this.services = services;
    this.checks = checks;
  }

  readonly claim: Claim = (scope, type, resource) => {
    const isTimer = type === "Timeout" || type === "Immediate";
    const services = this.services?.searches(scope) ? this.services : undefined;
    if (!isTimer) {
      const isIO = mayBeIO(type, resource) && !services?.claim(type, resource);
      if (isIO) this.guard.suspect(scope, type, resource);
      return;
    }
    if (scope.call?.real) return;
    const mayBeNodes = !services && (type === "Timeout" || scope.call);
    const file = mayBeNodes || this.underVitest ? callingFile() : "";
    if (isRunners(file) || (mayBeNodes && isTransport(file))) (resource as Owned)[owner] = null;
    else if (!services?.claim(type, resource)) this.timers.add(scope, type, resource);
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
      if (kind === Order.clean) {
        yield* this.clean(this.run as Run, number);
        continue;
      }
      const prepared = kind === Order.begin ? yield* this.setUp(number) : undefined;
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
      if (run.serving.size > 0) yield* this.guard.awaitServices(run, this.review, !this.services);
      if (this.services) yield* this.services.endTurn();
      this.checks.endTurn(run);
      run.endTurn();
    }
    const { mistake } = session;
    if (this.services && this.run) {
      this.run.inTurn = true;
      yield* this.services.giveUp();
    }
    return { mistake };
  }

  private readonly callback = function* (this: Driver, work: () => void): Steps {
    yield "turn";
    turn.exclusive = this.run;
    try {
      work();
    } catch (error) {
      this.run?.fail(error, "a callback");
    }
    yield "drain";
    turn.exclusive = undefined;
    this.review();
  }.bind(this);

  private *clean(run: Run, stage: number): Steps {
    const services = this.services as Services;
    if (stage === Cleaning.closeRun) {
      this.closeRun();
      yield* services.end();
      return;
    }
    run.inTurn = true;
    yield* services.clean(stage);
    run.endTurn();
  }

  closeRun(): void {
    this.run?.close();
    this.run = undefined;
    this.timers.release();
  }

  private *setUp(how: number): Steps<unknown> {
    this.subject.checkWanted();
    const { setup } = this.session.options;
    let prepared: unknown;
    if (setup) {
      yield (async () => {
        prepared = await setup();
      })();
    }
    if (this.services) yield* this.services.prepare(this.runs > 0 && (how & Begin.compared) !== 0);
    return prepared;
  }

  private openRun(how: number): Run {
    const run = new Run(this.session);
    if (how & Begin.compared) run.exchanges = new Exchanges();
    if (how & Begin.traced) run.flows = new Flows(run.engine, () => run.inTurn && currentRun() === run);
    this.run = run;
    this.runs++;
    this.services?.begin(run, this.callback);
    return run;
  }

  private compare(exchanges: Exchanges): void {
    const difference = this.firstExchanges && exchanges.differenceFrom(this.firstExchanges);
    if (difference) this.session.doubt ??= mistakes.stateOutlives(difference);
    this.firstExchanges = exchanges;
  }

  private *finish(run: Run, ending: number): Steps {
    const owing = this.awaits.endRun();
    if (ending === Ending.ended && owing) run.go.checkNeverRan(run.engine.place(owing));
    else if (ending === Ending.ended) run.conclude();
    if (ending !== Ending.failed) this.services?.conclude(ending === Ending.deadlocked);
    if (run.exchanges) this.compare(run.exchanges);
    // I/O that no hook shows looks like a deadlock, until it wakes the run.
    if (ending === Ending.deadlocked && !this.graceGiven && (this.runs === 1 || run.serving.size > 0)) {
      this.graceGiven = true;
      yield* until(this.session, graceTime, () => false);
    }
    if (fakeable().some((now, i) => now !== this.realTimers[i])) this.session.abandon(mistakes.fakeTimers);
    if (!this.services) this.closeRun();
  }
}
