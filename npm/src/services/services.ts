// The option `services`: a search's real servers, files and thread pool, from one schedule to the next.

import { executionAsyncResource } from "node:async_hooks";
import { Cleaning } from "../engine/engine.ts";
import type { Watcher } from "../node/hooks.ts";
import { Patches } from "../node/patches.ts";
import { setTimeout } from "../node/timers.ts";
import { isAtomic } from "../node/trips.ts";
import type { Steps } from "../node/waiting.ts";
import { owner } from "../run/context.ts";
import type { Run, Scope } from "../run/run.ts";
import { currentScope, type Owned, turn } from "../run/scope.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";
import { checkTransactions, dropConnections, giveUp, leaveConsumers, timeOutDrivers } from "./cleanup.ts";
import type { Site } from "./connection.ts";
import { caller } from "./drivers.ts";
import { Files } from "./files.ts";
import { asHocket, inherit } from "./lineage.ts";
import { letConnectionsOpen } from "./opening.ts";
import { type Callback, Schedule } from "./schedule.ts";
import { defaultWithin, Sites } from "./sites.ts";
import { Sockets } from "./sockets.ts";
import { Threads } from "./threads.ts";

/** The resources of sockets and files, which the patches see to. */
const patched = /^(TCP|PIPE|TLSWRAP|HTTP(CLIENT|INCOMING)|WRITEWRAP|SHUTDOWNWRAP|FSREQ|FILEHANDLE)/;
/** More immediates than this in one turn are a loop that polls. */
const maxImmediates = 200;
/** How long the end of a search waits for connections that others are using, in milliseconds. */
const lastFlush = 1000;
const realNow = Date.now;
const realUptime = () => asHocket(() => performance.now());
const realHrtime = () => asHocket(() => process.hrtime.bigint());

export class Services {
  private readonly session: Session;
  private readonly sites: Sites;
  private readonly sockets: Sockets;
  private readonly files: Files;
  private readonly threads: Threads;
  private readonly patches = new Patches();
  private schedule: Schedule | undefined;
  /** What Date says when the schedule begins. */
  private epoch = 0;
  private readonly clock = () => this.epoch + (this.schedule?.run.go.now() ?? 0);

  constructor(session: Session) {
    const within = session.options.within ?? defaultWithin;
    const searched = () => {
      const scope = currentScope();
      return scope?.run.inTurn && scope.run === this.schedule?.run && this.searches(scope) ? this.schedule : undefined;
    };
    this.session = session;
    this.sites = new Sites(session.options);
    this.sockets = new Sockets(this.sites, {
      searched,
      clock: this.clock,
      schedule: () => this.schedule,
      scheduling: () => this.schedule !== undefined,
      changed: () => {
        this.schedule?.changed();
        session.wake?.();
      },
      fail: (site, error) => session.abandon(mistakes.ofService(site.service.name, error)),
    });
    this.files = new Files(searched, within);
    this.threads = new Threads(searched, within);
    session.isDriver = (below) => this.schedule !== undefined && caller(this.schedule.run, below) === "driver";
  }

  readonly watcher: Watcher = {
    made: inherit,
    before: (resource) => this.schedule?.plumbing.calledBack(resource),
    after: () => {
      if (!this.session.wake) return;
      const resource = executionAsyncResource() as Owned;
      // The search's own steps are immediates too.
      if (resource[owner] || !("_onImmediate" in resource)) this.session.wake();
    },
  };

  /** Call it when the watcher is on. It rejects if a server cannot be used. */
  async open(): Promise<void> {
    await letConnectionsOpen();
    this.sockets.install(this.patches);
    this.files.install(this.patches);
    this.threads.install(this.patches);
    await asHocket(() => this.sites.open());
    this.sockets.adoptOlder();
  }

  async close(): Promise<void> {
    this.stopScheduling();
    turn.heir = undefined;
    const giveUp = realNow() + lastFlush;
    while ([...this.sockets.connections].some((connection) => connection.midway) && realNow() < giveUp) {
      await asHocket(() => new Promise((resolve) => setTimeout(resolve, 1)));
    }
    for (const connection of this.sockets.connections) connection.tap.remove();
    this.patches.restore();
    await asHocket(() => this.sites.close());
  }

  /** A remote service that is atomic keeps its I/O to itself. */
  searches(scope: Scope): boolean {
    return !scope.call || !isAtomic(scope.call);
  }

  /** Is told of each async resource of a turn's code, and gives true if it sees to that. */
  claim(type: string, resource: object): boolean {
    const { schedule } = this;
    if (!schedule) return type !== "Timeout"; // the search has given up, and its code is unwinding
    // Node's HTTP/2 reads and writes its socket natively, where no tap sees it.
    if (type.startsWith("HTTP2")) schedule.run.session.abandon(mistakes.http2);
    if (type !== "Timeout" && type !== "Immediate")
      return patched.test(type) || this.threads.claim(schedule, type, resource);
    const who = caller(schedule.run);
    if (type === "Immediate") schedule.immediates++;
    // A library's immediate comes before any reply, so it need not be an event.
    const prompt = type === "Immediate" && who === "package" && schedule.immediates <= maxImmediates;
    if (who !== "driver" && !prompt) return false;
    schedule.plumbing.addTimer(resource);
    return true;
  }

  /** Is called after `setup`. */
  *prepare(last: boolean): Steps {
    this.epoch = Number(this.session.options.epoch ?? realNow());
    yield* this.onEachSite(({ server }) => server.begin?.(this.clock, last));
  }

  begin(run: Run, callback: Callback): void {
    this.schedule = new Schedule(run, this.sockets.connections, callback);
    run.epoch = this.epoch;
    // A package may have read them when it was loaded, or in `setup`.
    run.monotonic = { performance: BigInt(Math.round(realUptime() * 1e6)), hrtime: realHrtime(), readings: 0 };
    turn.heir = run;
  }

  *endTurn(): Steps {
    if (this.schedule) yield* this.schedule.endTurn();
  }

  /** Is called when a schedule has ended well, or in a deadlock. */
  conclude(deadlocked: boolean): void {
    if (this.schedule) checkTransactions(this.schedule, deadlocked);
  }

  /** Carries out a stage of cleaning up after a failure, as a turn. */
  *clean(stage: number): Steps {
    const schedule = this.schedule as Schedule;
    yield* stage === Cleaning.timeOutDrivers ? timeOutDrivers(schedule) : dropConnections(schedule);
    yield* schedule.endTurn();
  }

  /** Is called when a schedule is over. */
  *end(): Steps {
    const schedule = this.schedule as Schedule;
    const [timed] = schedule.statements.readingClock;
    if (timed) this.session.addCaveat("clock", mistakes.serverClock(timed));
    leaveConsumers(schedule);
    turn.heir = undefined;
    this.stopScheduling();
    yield* this.onEachSite(({ server }) => server.end?.(this.clock));
  }

  /** Is called in a turn, when the search ends without a verdict. */
  *giveUp(): Steps {
    if (this.schedule) yield* giveUp(this.schedule, () => this.stopScheduling());
  }

  private stopScheduling(): void {
    const { schedule } = this;
    this.schedule = undefined;
    schedule?.plumbing.forget();
    for (const connection of this.sockets.connections) connection.release();
  }

  private *onEachSite(work: (site: Site) => Promise<void> | undefined): Steps {
    for (const site of this.sites.all) {
      const working = asHocket(() => work(site));
      if (working) yield working.catch((error) => this.session.abandon(mistakes.ofService(site.service.name, error)));
    }
  }
}
