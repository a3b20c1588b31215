// Notices real I/O that the search does not control. Behind remote it makes an arrival last, and anywhere
// else it ends the search.

import { Socket } from "node:net";
import { Worker } from "node:worker_threads";
import { mainGlobal, outside } from "../run/context.ts";
import type { Run, Scope, Serving } from "../run/run.ts";
import { currentScope } from "../run/scope.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";
import { here, type Place } from "../text/places.ts";
import { isThenable } from "../text/words.ts";
import { interceptFiles } from "./files.ts";
import { describeIO, isAddons, isCryptoJob, threadPool } from "./io.ts";
import type { Method, Patches } from "./patches.ts";
import { Trips } from "./trips.ts";
import { type Steps, until } from "./waiting.ts";

interface Suspect {
  readonly scope: Scope;
  readonly type: string;
  readonly resource: object;
  readonly place: Place | undefined;
}

/** How long a service that waits for nothing known gets to show that it is doing real I/O, once for each method. */
const probeTime = 100;

export class Guard {
  private readonly session: Session;
  private readonly trips: Trips;
  /** The resources that are new since the last review. */
  private readonly suspects: Suspect[] = [];
  /** Whether a method that stalls does real I/O, by its name. If not, it waits for other calls. */
  private readonly doesIO = new Map<string, boolean>();
  /** The call whose real I/O the turn waits for. */
  private awaited: Scope | undefined;
  /** The calls whose I/O has been noticed. */
  private readonly seen = new WeakSet<Serving>();

  /** guards says whether a scope's sockets and files are left to this guard. */
  constructor(session: Session, patches: Patches, guards: (scope: Scope) => boolean) {
    this.session = session;
    this.trips = new Trips(session);
    const inTurn = () => {
      const scope = currentScope();
      return scope?.run.inTurn ? scope : undefined;
    };

    // Sending on a connection that is already open makes no resource that a hook would see.
    const { stdout, stderr } = mainGlobal.process;
    const sendsOn = (socket: Socket) => {
      // A driver may write from a callback of its connection, which an earlier call made.
      const scope = "server" in socket && socket.server ? inTurn() : (this.awaited ?? inTurn());
      if (!scope || !guards(scope)) return;
      this.startsIO(scope, "a socket");
      if (scope.call) this.trips.socket(scope.run, scope.call, socket);
    };
    patches.wrap(
      Socket.prototype,
      "write",
      (original: Method<Socket>) =>
        function (...args) {
          if (this === stdout || this === stderr) return outside(() => original.apply(this, args));
          sendsOn(this);
          return original.apply(this, args);
        },
    );
    const posts = () => {
      const scope = inTurn();
      if (scope) this.startsIO(scope, "a worker");
      if (scope?.call) this.trips.other(scope.run, scope.call);
    };
    patches.wrap(
      Worker.prototype,
      "postMessage",
      (original) =>
        function (...args) {
          posts();
          return original.apply(this, args);
        },
    );
    interceptFiles(patches, (step) => {
      const scope = inTurn();
      if (scope?.call && guards(scope)) this.trips.file(scope.call, step);
      return false;
    });
  }

  /** Is told of a new resource that may be I/O. */
  suspect(scope: Scope, type: string, resource: object & { run?: () => unknown }): void {
    this.suspects.push({ scope, type, resource, place: scope.call ? undefined : here() });
    const { run } = resource;
    if (!run || !isCryptoJob(type)) return;
    // In newer Nodes, a job of WebCrypto shows that it is asynchronous only by giving a promise.
    resource.run = () => {
      const result = run.call(resource);
      if (isThenable(result)) this.startsIO(scope, threadPool.crypto);
      return result;
    };
  }

  /** Looks at what the code has started. Its microtasks have run, and Node's event loop has not gone on. */
  review(): void {
    if (this.suspects.length === 0) return;
    for (const { scope, type, resource, place } of this.suspects.splice(0)) {
      const what = describeIO(type, resource);
      if (what) this.startsIO(scope, what, place);
      if (scope.call && (isAddons(type) || type === "PROCESSWRAP")) this.trips.other(scope.run, scope.call);
    }
  }

  /** Lets the turn last while a service does real I/O. review is called whenever some of its code may have run. */
  *awaitServices(run: Run, review: () => void, probe: boolean): Steps {
    const { session } = this;
    const { ioTimeout = 4000 } = session.options;
    const busy = () => [...run.serving].find((call) => call.real && call.stalled);
    const wait = (ms: number, done: () => boolean) =>
      until(session, ms, () => {
        review();
        const call = busy();
        this.awaited = call && { run, call };
        return done() || !run.open;
      });
    for (const call of run.serving) {
      if (!call.stalled || call.real) continue;
      const known = call.service.options.io ?? this.doesIO.get(call.name);
      call.real = known ?? probe;
      if (known !== undefined || !probe) continue;
      call.real = yield* wait(probeTime, () => !call.stalled);
      this.doesIO.set(call.name, call.real);
      if (call.real && !this.seen.has(call)) this.trips.unseen(call);
    }
    const ended = yield* wait(ioTimeout, () => !busy());
    this.awaited = undefined;
    if (!ended) session.abandon(mistakes.slowIO(busy()?.name ?? "", ioTimeout));
  }

  private startsIO(scope: Scope, what: string, place?: Place): void {
    if (!scope.call) {
      this.session.abandon(mistakes.realIO(what), place ?? here());
      return;
    }
    scope.call.real = true;
    this.seen.add(scope.call);
  }
}
