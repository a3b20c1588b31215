// The option `services`: a search's real servers, files and thread pool, from one schedule to the next.

import { createHook, executionAsyncResource } from "node:async_hooks";
import { EventEmitter } from "node:events";
import { type Method, Patches } from "../node/patches.ts";
import { isAtomic } from "../node/trips.ts";
import { type Steps, until } from "../node/waiting.ts";
import { capture, owner } from "../run/context.ts";
import type { Run, Scope } from "../run/run.ts";
import { currentScope, type Owned, turn } from "../run/scope.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";
import { Calls } from "./calls.ts";
import type { Connection, Site } from "./connection.ts";
import { caller } from "./drivers.ts";
import { Files, type Scheduler } from "./files.ts";
import { asHocket, inherit } from "./lineage.ts";
import { crossing } from "./local.ts";
import { Plumbing } from "./plumbing.ts";
import { defaultWithin, Sites } from "./sites.ts";
import { Sockets } from "./sockets.ts";
import { Statements } from "./statements.ts";
import { Threads } from "./threads.ts";
import { Waits } from "./waits.ts";

/** Runs a callback as the run's code, and then its microtasks. */
export type Callback = (work: () => void) => Steps;

/** The resources of sockets and files, which the patches see to. */
const patched = /^(TCP|PIPE|TLSWRAP|HTTP(CLIENT|INCOMING)|WRITEWRAP|SHUTDOWNWRAP|FSREQ|FILEHANDLE)/;
/** More immediates than this in one turn are a loop that polls. */
const maxImmediates = 200;
/** A driver that has lost its connection waits up to so long before it opens another. */
const longestBackOff = 1000;
const realNow = Date.now;

export class Services {
  private readonly session: Session;
  private readonly sites: Sites;
  private readonly plumbing = new Plumbing(() => this.session.wake?.());
  private readonly sockets: Sockets;
  private readonly waits: Waits;
  private readonly files: Files;
  private readonly threads: Threads;
  private readonly patches = new Patches();
  private schedule: { run: Run; calls: Calls; statements: Statements } | undefined;
  /** What Date says when the schedule begins. */
  private epoch = 0;
  private immediates = 0;
  private clockNoted = false;
  /** Something has happened on a connection since the servers were last asked who waits. */
  private stirred = false;
  private readonly clock = () => this.epoch + (this.schedule?.run.go.now() ?? 0);

  constructor(session: Session) {
    const { plumbing } = this;
    const within = session.options.within ?? defaultWithin;
    const searched = () => {
      const scope = currentScope();
      return scope?.run.inTurn && scope.run === this.schedule?.run && this.searches(scope) ? scope.run : undefined;
    };
    const scheduler: Scheduler = {
      plumbing,
      searched,
      offer: (operation) =>
        this.schedule?.run === operation.cause.run ? this.schedule.calls.offer(operation) : undefined,
      caveat: (text) => session.caveats.add(text),
    };
    const around = {
      clock: this.clock,
      scheduling: () => this.schedule !== undefined,
      changed: () => {
        this.stirred = true;
        this.waits.changed();
        session.wake?.();
      },
      fail: (site: Site, error: unknown) => session.abandon(mistakes.ofService(site.service.name, error)),
    };
    this.session = session;
    this.sites = new Sites(session.options);
    this.sockets = new Sockets(this.sites, plumbing, around, {
      searched,
      request: (socket, parser) => this.schedule?.statements.handle(socket, parser),
    });
    this.waits = new Waits(this.sockets.connections);
    this.files = new Files(scheduler, within);
    this.threads = new Threads(scheduler, within);
    session.isDriver = () => this.schedule !== undefined && caller(this.schedule.run) === "driver";
  }

  private readonly hook = createHook({
    init: (_id, _type, _trigger, resource: Owned) => {
      const run = resource[owner]?.run;
      inherit(resource, run?.inTurn ? run : undefined);
    },
    before: () => this.plumbing.calledBack(executionAsyncResource()),
    after: () => {
      if (!this.session.wake) return;
      const resource = executionAsyncResource() as Owned;
      // The search's own steps are immediates too.
      if (resource[owner] || !("_onImmediate" in resource)) this.session.wake();
    },
  });

  /** Call it after the hook that gives resources their scope is on. It rejects if a server cannot be used. */
  async open(): Promise<void> {
    this.hook.enable();
    this.sockets.install(this.patches);
    this.files.install(this.patches);
    this.threads.install(this.patches);
    await asHocket(() => this.sites.open());
    this.sockets.adoptOlder();
  }

  async close(): Promise<void> {
    turn.heir = undefined;
    for (const connection of this.sockets.connections) {
      connection.release();
      connection.tap.remove();
    }
    this.patches.restore();
    this.hook.disable();
    await asHocket(() => this.sites.close());
  }

  /** A remote service that is atomic keeps its I/O to itself. */
  searches(scope: Scope): boolean {
    return !scope.call || !isAtomic(scope.call);
  }

  /** Is told of each async resource of a turn's code, and gives true if it sees to that. */
  claim(run: Run, type: string, resource: object): boolean {
    if (type !== "Timeout" && type !== "Immediate")
      return patched.test(type) || this.threads.claim(run, type, resource);
    const who = caller(run);
    if (type === "Immediate") this.immediates++;
    // A library's immediate comes before any reply, so it need not be an event.
    const prompt = type === "Immediate" && who === "package" && this.immediates <= maxImmediates;
    if (who !== "driver" && !prompt) return false;
    this.plumbing.addTimer(resource);
    return true;
  }

  /** Is called after `setup`. */
  *prepare(): Steps {
    this.epoch = Number(this.session.options.epoch ?? realNow());
    yield* this.onEachSite(({ server }) => server.begin?.(this.clock));
  }

  begin(run: Run): void {
    const calls = new Calls();
    this.schedule = { run, calls, statements: new Statements(run, calls) };
    run.epoch = this.epoch;
    turn.heir = run;
  }

  /** Lets the turn last until all is quiet, and then tells the engine of its calls. */
  *endTurn(callback: Callback): Steps {
    const { run, calls, statements } = this.schedule as NonNullable<Services["schedule"]>;
    yield* this.settle(run, callback);
    if (statements.lost) {
      statements.lost = false;
      yield* this.fireDriverTimers(run, callback, longestBackOff);
    }
    if (this.session.mistake !== undefined) return;
    for (const connection of this.sockets.connections) statements.update(connection, this.waits.blocked);
    this.sockets.sweep();
    calls.endTurn(run);
    this.immediates = 0;
  }

  /** Looks at a schedule that has ended well, or in a deadlock. */
  conclude(run: Run, deadlocked: boolean): void {
    const open = this.schedule?.statements.inTransaction ?? [];
    const [first] = open;
    if (!first) return;
    const { name } = first.site.service;
    if (deadlocked) this.session.hint = mistakes.heldConnections(open.length, name);
    else run.failWith(undefined, false, "", mistakes.openTransaction(name));
  }

  /** Lets the drivers' time-outs fire, so that code which waits for a pool gets an error and unwinds. */
  *timeOutDrivers(run: Run, callback: Callback): Steps {
    if (this.dirty().length > 0) yield* this.fireDriverTimers(run, callback, Infinity);
  }

  /** Ends the transactions that unwinding has left open, and sees to it that their pools forget those connections. */
  *dropConnections(run: Run, callback: Callback): Steps {
    const dirty = this.dirty();
    if (dirty.length === 0) return;
    const patches = new Patches();
    patches.wrap(
      EventEmitter.prototype,
      "emit",
      (original: Method<EventEmitter & { release?: Method }>) =>
        function (event, error, ...rest) {
          if (event !== "error" || currentScope()?.run !== run) return original.call(this, event, error, ...rest);
          const heard = this.listenerCount("error") > 0 && original.call(this, event, error, ...rest);
          // A client of pg stays checked out until whoever has it lets go, which that code may never do.
          if (typeof this.release === "function" && "processID" in this) attempt(() => this.release?.(error));
          return heard;
        },
    );
    try {
      yield* callback(() => {
        for (const connection of dirty) connection.break();
      });
      yield* this.settle(run, callback);
    } finally {
      patches.restore();
    }
  }

  /** Is called when a schedule is over. */
  *end(): Steps {
    const { statements } = this.schedule ?? {};
    const [timed] = statements?.readingClock ?? [];
    if (timed && !this.clockNoted) this.session.caveats.add(mistakes.serverClock(timed));
    this.clockNoted ||= timed !== undefined;
    this.schedule = undefined;
    turn.heir = undefined;
    this.waits.blocked.clear();
    this.plumbing.forget();
    for (const connection of this.sockets.connections) connection.release();
    yield* this.onEachSite(({ server }) => server.end?.(this.clock));
  }

  /** Cleans up after a search that has no verdict. What the schedule has sent goes through, in no set order. */
  *giveUp(run: Run, callback: Callback): Steps {
    const { session, sockets } = this;
    const { mistake } = session;
    session.mistake = undefined;
    const stuck = this.waits.running().filter((connection) => !this.waits.blocked.has(connection));
    yield asHocket(() => Promise.allSettled(stuck.map(({ site, conversation }) => site.server.cancel?.(conversation))));
    const used = this.dirty();
    this.schedule = undefined;
    this.plumbing.forget();
    yield* callback(() => {
      for (const connection of sockets.connections) connection.release();
    });
    const open = () =>
      used.filter(({ closed, queue, conversation }) => !closed && (queue.length > 0 || conversation.inTransaction));
    yield* until(session, 500, () => open().length === 0);
    this.leftOpen = open();
    yield* this.dropConnections(run, callback);
    session.mistake = mistake;
  }

  private leftOpen: Connection[] = [];

  /** The connections that the schedule has left in a transaction, or with a statement under way. */
  private dirty(): Connection[] {
    const idles = (connection: Connection) => this.waits.blocked.get(connection)?.length === 0;
    const waiting = [...this.sockets.connections].filter((one) => one.queue.some(({ cause }) => cause) && !idles(one));
    return [...new Set([...this.leftOpen, ...(this.schedule?.statements.inTransaction ?? []), ...waiting])];
  }

  /** A consumer that still waits for data would take the next schedule's. */
  leaveConsumers(run: Run): void {
    for (const connection of this.waits.running()) {
      if (connection.openedBy === run) connection.silence();
      else this.session.abandon(mistakes.stillWaiting(connection.running?.request.describe() ?? ""));
    }
  }

  private *fireDriverTimers(run: Run, callback: Callback, longest: number): Steps {
    for (const fire of this.plumbing.takeTimers(longest)) {
      yield* callback(() => capture(run.scope).runInAsyncScope(fire));
      yield* this.settle(run, callback);
    }
  }

  private *settle(run: Run, callback: Callback): Steps {
    const { session, plumbing } = this;
    const { connections } = this.sockets;
    const { ioTimeout = 4000 } = session.options;
    const busy = () => plumbing.busy() ?? [...connections].find((one) => one.busy || crossing(one))?.site.service.name;
    while (session.mistake === undefined && run.inTurn) {
      const quiet = yield* until(session, ioTimeout, () => busy() === undefined);
      if (!quiet) session.abandon(mistakes.neverQuiet(busy() ?? "", ioTimeout));
      if (session.mistake !== undefined) return;
      const next = plumbing.next([...connections].flatMap((connection) => connection.delivery ?? []));
      const unknown = this.waits.running().some((connection) => !this.waits.blocked.has(connection));
      if (next) yield* callback(next.deliver);
      else if (unknown || this.stirred) yield* this.awaitServers(ioTimeout);
      else return;
    }
  }

  /** Waits until each statement is answered or blocked, and each listener has the news that those have caused. */
  private *awaitServers(ioTimeout: number): Steps {
    const { session, waits } = this;
    const catchUp = () =>
      [...this.sockets.connections].flatMap(({ closed, ended, queue, conversation }) =>
        closed || ended || queue.some(({ state }) => state === "sent") ? [] : (conversation.catchUp?.() ?? []),
      );
    const ask = async (listeners: Promise<void>[]) => {
      const stuck = await waits.settle(ioTimeout, () => session.mistake !== undefined);
      if (stuck)
        session.abandon(
          mistakes.neverEnds(stuck.running?.request.describe() ?? "", stuck.site.service.name, ioTimeout),
        );
      await Promise.allSettled(listeners.length > 0 ? listeners : catchUp());
    };
    const listeners = waits.running().length === 0 ? asHocket(catchUp) : [];
    if (waits.running().length + listeners.length > 0) {
      yield asHocket(() => ask(listeners)).catch((error) => session.abandon(mistakes.ofService("a server", error)));
    } else {
      waits.blocked.clear();
    }
    this.stirred = false;
  }

  private *onEachSite(work: (site: Site) => Promise<void> | undefined): Steps {
    for (const site of this.sites.all) {
      const working = asHocket(() => work(site));
      if (working) yield working.catch((error) => this.session.abandon(mistakes.ofService(site.service.name, error)));
    }
  }
}

function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // It has been released already.
  }
}
