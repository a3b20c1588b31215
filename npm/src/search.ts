// Carries out the engine's orders, from the first schedule to the last.

import type { ExploreOptions, Report } from "../hocket.d.ts";
import type { Call } from "./call.ts";
import { Ending, type Engine, Order } from "./engine.ts";
import * as mistakes from "./mistakes.ts";
import { type Place, placed } from "./places.ts";
import type { Steps } from "./pump.ts";
import { Run } from "./run.ts";
import { shared } from "./scope.ts";
import { clearTimeout, fakeable, setTimeout } from "./timers.ts";

export interface Result {
  report: Report;
  /** The error behind the failure, counting from 1 in Search.thrown. */
  thrown: number;
  mistake: string;
}

/** Real time is counted in ticks, so that a stop at a breakpoint uses up only one. */
const tick = 20;
/** How long a service that waits for nothing known gets to show that it is doing real I/O, once for each method. */
const probeTime = 100;
/** How long the first deadlock that real I/O could explain is given to resolve. */
const graceTime = 400;

export class Search {
  readonly engine: Engine;
  readonly options: ExploreOptions<unknown>;
  /** The errors that schedules have failed with. */
  readonly thrown: unknown[] = [];
  /** The files that the engine has heard of. The first is the one that called explore. */
  readonly files: Set<string>;
  /** For Run.asBefore. */
  readonly found = new Map<string, unknown>();
  run: Run | undefined;
  /** Ends a wait in real time. */
  wake: (() => void) | undefined;

  private readonly body: (setup: unknown) => unknown;
  private readonly file: string;
  private readonly places = new Map<string, number>();
  /** Whether a method that stalls does real I/O, by its name. If not, it waits for other calls. */
  private readonly doesIO = new Map<string, boolean>();
  private mistake: string | undefined;
  private timers: unknown[] = [];
  private runs = 0;
  private graceGiven = false;

  constructor(engine: Engine, body: (setup: unknown) => unknown, options: ExploreOptions<unknown>, file: string) {
    this.engine = engine;
    this.body = body;
    this.options = options;
    this.file = file;
    this.files = new Set([file]);
  }

  /** The search that is under way in the process, which may be a later one. */
  get active(): Search | undefined {
    return shared.search;
  }

  /** Ends the search without a verdict, when the turn is over. */
  abandon(mistake: string, place?: Place): void {
    this.mistake ??= placed(place, mistake);
    this.wake?.();
  }

  placeNumber(place: Place | undefined): number {
    if (!place) return 0;
    const { file, line, column } = place;
    const key = `${file}:${line}:${column}`;
    if (!this.places.has(key)) {
      this.places.set(key, this.engine.go.place(this.engine.text(file), line, column, file !== this.file));
      this.files.add(file);
    }
    return this.places.get(key) as number;
  }

  *steps(): Steps<Result | { mistake: string }> {
    this.timers = fakeable();
    while (this.mistake === undefined) {
      const order = this.engine.go.next();
      const [kind, number] = [order & 7, order >> 3];
      if (kind === Order.over) return JSON.parse(this.engine.read("result"));
      if (kind === Order.finish) {
        yield* this.finish(this.run as Run, number);
        continue;
      }
      const prepared = kind === Order.begin && this.options.setup ? yield* this.setUp() : undefined;
      yield "turn";
      if (kind === Order.begin) this.run = new Run(this, number === 1);
      const run = this.run as Run;
      run.inTurn = true;
      shared.exclusive = run;
      if (kind === Order.begin) run.begin(this.body.bind(undefined, prepared));
      else if (kind === Order.fire) run.jobs[number]?.fire();
      else (run.jobs[number] as Call).reply(kind === Order.lose ? this.engine.read("lost") : undefined);
      yield "drain";
      shared.exclusive = undefined;
      run.review();
      if (run.serving.size > 0) yield* this.awaitIO(run);
      run.endTurn();
    }
    return { mistake: this.mistake };
  }

  private *setUp(): Steps<unknown> {
    let prepared: unknown;
    yield (async () => {
      prepared = await this.options.setup?.();
    })();
    return prepared;
  }

  /** Lets the turn last while a service does real I/O. */
  private *awaitIO(run: Run): Steps {
    const { ioTimeout = 4000 } = this.options;
    for (const call of run.serving) {
      if (!call.stalled || call.real) continue;
      const known = call.service.options.io ?? this.doesIO.get(call.name);
      call.real = known ?? true;
      if (known !== undefined) continue;
      call.real = yield* this.until(run, probeTime, () => !call.stalled);
      this.doesIO.set(call.name, call.real);
    }
    const busy = () => [...run.serving].find((call) => call.real && call.stalled);
    if (!(yield* this.until(run, ioTimeout, () => !busy()))) {
      this.abandon(mistakes.slowIO((busy() as Call).name, ioTimeout));
    }
  }

  /** Waits in real time, and gives false if that ran out. */
  private *until(run: Run, ms: number, done: () => boolean): Steps<boolean> {
    for (let left = ms; !done() && this.mistake === undefined && run.open === run.inTurn; run.review()) {
      if (left <= 0) return false;
      let timer: NodeJS.Timeout | undefined;
      yield new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(() => {
          left -= tick;
          resolve();
        }, tick);
      });
      this.wake = undefined;
      clearTimeout(timer);
    }
    return true;
  }

  private *finish(run: Run, ending: number): Steps {
    if (ending === Ending.ended) run.conclude();
    // I/O that no hook shows looks like a deadlock, until it wakes the run.
    if (++this.runs === 1 || run.serving.size > 0) {
      if (ending === Ending.deadlocked && !this.graceGiven) {
        this.graceGiven = true;
        yield* this.until(run, graceTime, () => false);
      }
    }
    if (fakeable().some((now, i) => now !== this.timers[i])) this.abandon(mistakes.fakeTimers);
    run.close();
    this.run = undefined;
  }
}
