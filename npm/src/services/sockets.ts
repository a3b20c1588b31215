// Finds the application's connections, and makes sure that it opens no others.

import { executionAsyncResource } from "node:async_hooks";
import { Server, Socket } from "node:net";
import { TLSSocket } from "node:tls";
import type { Method, Patches } from "../node/patches.ts";
import type { Address } from "../protocols/protocol.ts";
import { currentScope } from "../run/scope.ts";
import * as mistakes from "../text/mistakes.ts";
import { here } from "../text/places.ts";
import { Connection, type Site, type Surroundings } from "./connection.ts";
import { adopt, branch, isHockets } from "./lineage.ts";
import type { Schedule, Searched } from "./schedule.ts";
import { activeHandles, type Sites } from "./sites.ts";
import { bytesOf, type Internals, outermost, type WriteCallback } from "./tap.ts";

export interface SocketSurroundings extends Surroundings {
  readonly searched: Searched;
  /** The schedule under way, whoever's code is running. */
  schedule(): Schedule | undefined;
}

const realNow = performance.now.bind(performance);

export class Sockets {
  readonly connections = new Set<Connection>();
  private readonly bySocket = new WeakMap<Socket, Connection>();
  /** Hocket's own. */
  private readonly ignored = new WeakSet<Socket>();
  private readonly sites: Sites;
  private readonly around: SocketSurroundings;

  constructor(sites: Sites, around: SocketSurroundings) {
    this.sites = sites;
    this.around = around;
  }

  install(patches: Patches): void {
    const { bySocket, sites, around } = this;
    const wrap = (
      target: object,
      key: string,
      wrapper: (socket: Internals, proceed: () => unknown, ...args: never[]) => unknown,
    ) =>
      patches.wrap(
        target,
        key,
        (original: Method<Internals>) =>
          function (...args) {
            return wrapper(this, () => original.apply(this, args), ...(args as never[]));
          },
      );
    wrap(Socket.prototype, "connect", this.connect.bind(this));
    wrap(Socket.prototype, "_writeGeneric", this.write.bind(this));
    wrap(Socket.prototype, "_final", this.end.bind(this));
    wrap(Socket.prototype, "_destroy", this.destroy.bind(this));
    wrap(TLSSocket.prototype, "_init", (socket, proceed, plain: Socket) => {
      const connection = plain && bySocket.get(plain);
      if (plain && this.ignored.has(plain)) this.ignored.add(socket);
      if (connection) {
        bySocket.delete(plain);
        bySocket.set(socket, connection);
        connection.moveTo(socket);
      }
      return proceed();
    });
    wrap(Server.prototype, "listen", (server, proceed) => {
      sites.listens(server);
      return proceed();
    });
    wrap(Server.prototype, "emit", (_, proceed, event: string, request: { socket?: Internals }) => {
      const begins = event === "request" || event === "checkContinue" || event === "checkExpectation";
      if (begins && request?.socket) around.schedule()?.statements.handle(request.socket, executionAsyncResource());
      return proceed();
    });
  }

  /** Follows the connections that are older than the search, since one that only listens would never be noticed. */
  adoptOlder(): void {
    for (const handle of activeHandles()) {
      const socket =
        handle instanceof Socket && !handle.connecting && handle.remotePort && outermost(handle as Internals);
      if (socket) this.connectionOf(socket);
    }
  }

  private follow(socket: Internals, site: Site, adopted: boolean): Connection {
    this.bySocket.get(socket)?.tap.remove();
    const connection = new Connection(socket, site, adopted, this.around);
    this.connections.add(connection);
    this.bySocket.set(socket, connection);
    return connection;
  }

  private connectionOf(socket: Internals): Connection | undefined {
    const known = this.bySocket.get(socket);
    if (known || !isClient(socket) || this.ignored.has(socket)) return known;
    const { remoteAddress: host, remotePort: port } = socket;
    const site = host && port ? this.sites.find({ host, port }) : this.sites.onlyUnixSocket;
    return site && this.follow(socket, site, true);
  }

  private connect(socket: Internals, proceed: () => unknown, ...args: unknown[]): unknown {
    if (isHockets()) this.ignored.add(socket);
    if (this.ignored.has(socket)) return proceed();
    const address = addressIn(args);
    const site = this.sites.find(address);
    const run = this.around.searched()?.run;
    if (run && !site) {
      run.session.abandon(mistakes.unlisted(address.path ?? `${address.host}:${address.port}`), here());
      socket.connecting = true;
      process.nextTick(() => socket.destroy(new Error("connect: the address is not in explore()'s services")));
      return socket;
    }
    if (!site) return proceed();
    const connection = this.follow(socket, site, false);
    connection.cause = run && branch(run);
    connection.openedBy = run;
    if (run && site.service.protocol === "http") {
      // fetch compiles its parser first, and some clients open a connection that they never use.
      const deadline = realNow() + (run.session.options.ioTimeout ?? 4000) / 2;
      const used = () => connection.closed || connection.queue.length > 0 || realNow() > deadline;
      this.around.searched()?.plumbing.until("a new connection's first request", used);
    }
    return proceed();
  }

  private write(
    socket: Internals,
    proceed: () => unknown,
    many: boolean,
    data: unknown,
    encoding: string,
    done: WriteCallback,
  ): unknown {
    if (socket.connecting || !socket._handle) return proceed(); // Node writes again once it is connected
    const connection = this.connectionOf(socket);
    const run = this.around.searched()?.run;
    if (connection) {
      const requests = connection.write(bytesOf(many, data, encoding), run && branch(run));
      // Neither the schedule's code nor an atomic call of its own has sent them.
      const beside = !run && !currentScope()?.call && requests.some((request) => !request.plumbing);
      const { name } = connection.site.service;
      if (beside) this.around.schedule()?.run.session.addCaveat(name, mistakes.unsearched(name));
      return done();
    }
    if (!run || !isClient(socket) || this.ignored.has(socket)) return proceed();
    const address = socket.remotePort && `${socket.remoteAddress}:${socket.remotePort}`;
    run.session.abandon(address ? mistakes.unlisted(address) : mistakes.unknownUnixSocket, here());
    return done();
  }

  private end(socket: Internals, proceed: () => unknown): void {
    const connection = socket.connecting ? undefined : this.bySocket.get(socket);
    const ended = () => socket.writableFinished || socket.destroyed || Boolean(connection?.queue.length);
    const schedule = this.around.searched();
    schedule?.plumbing.until("the end of a socket", ended);
    if (schedule && connection) connection.cause ??= branch(schedule.run);
    if (connection && !connection.closed) connection.afterSending(proceed);
    else proceed();
  }

  private destroy(socket: Internals, proceed: () => unknown): void {
    const connection = this.bySocket.get(socket);
    if (connection && !connection.destroying()) {
      this.bySocket.delete(socket);
      this.bySocket.set(connection.tap.socket, connection);
    }
    const schedule = this.around.searched() ?? (connection?.cause && this.around.schedule());
    if (schedule?.run.inTurn && socket._handle) {
      // The handle's last callback is the run's code, whoever opened the socket.
      adopt(socket._handle, connection?.cause ?? branch(schedule.run));
      socket.once("close", schedule.plumbing.expect("the closing of a socket"));
    }
    proceed();
  }
}

/** Says whether a socket is neither a server's end, nor a standard stream, nor a pipe to a process. */
const isClient = (socket: Internals) =>
  !socket.server && !("_isStdio" in socket) && socket.readable && (socket.remotePort !== undefined || socket.writable);

/** Reads the arguments of `connect`, in any of their forms. */
function addressIn(args: unknown[]): Address {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const isPath = typeof first === "string" && Number.isNaN(Number(first));
  const positional = isPath ? { path: first } : { port: first, host: typeof second === "string" ? second : undefined };
  const { host, port, path } = (typeof first === "object" ? first : positional) as Partial<Address>;
  return { host: host || "localhost", port: Number(port), path: path || undefined };
}
