// Makes calls of the requests on a schedule's connections, and tells the engine what became of them.

import type { Touch } from "../protocols/protocol.ts";
import type { Origin } from "../run/flows.ts";
import type { Run } from "../run/run.ts";
import type { Calls, RealCall } from "./calls.ts";
import type { Connection, Exchange, Parcel } from "./connection.ts";
import { adopt, branch, type Lineage } from "./lineage.ts";
import type { Internals } from "./tap.ts";

/** A request that the engine knows of, or a piece of news. */
interface Statement {
  readonly exchange: Exchange | undefined;
  call?: RealCall;
  state: "offered" | "arrived" | "answered";
  /** Where the handler of a server in this process stands. */
  handler?: Origin | undefined;
  /** It has this field while it is blocked. One that waits for data has no holder. */
  holder?: Connection | undefined;
  timer?: number;
}

/** What a schedule has done on one connection. */
interface Line {
  /** Its calls that have not had their reply, oldest first. */
  readonly statements: Statement[];
  latest?: RealCall | undefined;
  /** The call that began its open transaction. */
  began?: RealCall | undefined;
}

const everything: Touch[] = [{ path: [], write: true }];

export class Statements {
  /** The statements that read the server's clock. */
  readonly readingClock = new Set<string>();
  /** A connection was lost in this turn. */
  lost = false;
  private readonly run: Run;
  private readonly calls: Calls;
  private readonly lines = new Map<Connection, Line>();
  private readonly offered = new WeakSet<Exchange>();

  constructor(run: Run, calls: Calls) {
    this.run = run;
    this.calls = calls;
  }

  /** The connections on which the schedule has begun a transaction, and not ended it. */
  get inTransaction(): Connection[] {
    return [...this.lines].flatMap(([connection, { began }]) => (began && !connection.closed ? [connection] : []));
  }

  /** Is called when a turn ends, for each connection. blocked is as in Waits. */
  update(connection: Connection, blocked: ReadonlyMap<Connection, Connection[]>): void {
    const [next] = connection.queue;
    if (!next?.held && connection.inbox.length === 0 && !this.lines.has(connection)) return;
    const line = this.lines.get(connection) ?? { statements: [] };
    this.lines.set(connection, line);
    for (const statement of line.statements) {
      if (statement.state !== "arrived") continue;
      const holders = statement.exchange === connection.running && blocked.get(connection);
      if (holders) this.block(connection, statement, holders);
      else this.noteAnswer(connection, line, statement);
    }
    if (next?.held && !this.offered.has(next)) this.offer(connection, line, next);
    const [parcel] = connection.inbox;
    const awaited = line.statements.some(({ exchange }) => !exchange || exchange === parcel?.exchange);
    if (parcel && !awaited && !connection.delivery) this.offerNews(connection, line, parcel);
  }

  /** Pairs the server's end of a connection with the client's, and makes the handler the code of the call. */
  handle(socket: Internals, parser: object): void {
    for (const [connection, { statements }] of this.lines) {
      const { running, tap, site } = connection;
      const samePorts = socket.remotePort === tap.socket.localPort && socket.localPort === tap.socket.remotePort;
      const statement = statements.find(({ exchange }) => exchange === running);
      const arriving = statement?.call === this.calls.current;
      if (!running?.cause || !arriving || site.service.protocol !== "http" || !samePorts) continue;
      connection.peer = socket;
      adopt(parser, running.cause, { origin: statement?.handler });
      if (socket._handle) adopt(socket._handle, running.cause, { origin: statement?.handler });
      if (this.run.flows && statement?.handler) this.run.flows.current = statement.handler.flow;
    }
  }

  private offer(connection: Connection, line: Line, exchange: Exchange): void {
    const { request } = exchange;
    const { service, server } = connection.site;
    const statement: Statement = { exchange, state: "offered" };
    this.offered.add(exchange);
    line.statements.push(statement);
    // Whichever turn sends first on a shared connection decides the order of what is sent.
    if (server.multiplexed) this.calls.current?.touch([{ path: ["\x01order of sending"], write: true }], service);
    if (request.readsClock) this.readingClock.add(request.describe());
    const arrive = (call: RealCall) => {
      const { flows, go } = this.run;
      statement.state = "arrived";
      line.latest = call;
      if (flows && service.protocol === "http")
        statement.handler = { flow: { number: go.serve(), name: request.verb }, place: undefined };
      connection.allow(exchange);
    };
    const deliver = (lost: boolean) => this.reply(connection, statement, lost, exchange, exchange.cause);
    const cause = exchange.cause as Lineage;
    const operation = {
      service,
      cause,
      verb: request.verb,
      describe: () => request.describe(),
      touches: () => request.touches(),
    };
    this.calls.offer({ ...operation, arrive, deliver }, (call) => {
      statement.call = call;
    });
  }

  /** A published message, or more of a response that is streamed. */
  private offerNews(connection: Connection, line: Line, { exchange, piece }: Parcel): void {
    const statement: Statement = { exchange: undefined, state: "answered" };
    const cause = exchange?.cause ?? connection.cause ?? branch(this.run);
    line.statements.push(statement);
    this.calls.offer({
      service: connection.site.service,
      cause,
      verb: "news",
      describe: () => (exchange ? `more of the answer to ${exchange.request.describe()}` : "a message from the server"),
      touches: () => [],
      arrive: (call) => call.answer(false, () => piece?.describe?.() ?? ""),
      deliver: (lost) => this.reply(connection, statement, lost, exchange, cause),
    });
  }

  /** Gives the driver what has come for a call, or breaks the connection if that was lost. */
  private reply(
    connection: Connection,
    statement: Statement,
    lost: boolean,
    exchange?: Exchange,
    cause?: Lineage,
  ): void {
    const { statements } = this.lines.get(connection) as Line;
    statements.splice(statements.indexOf(statement), 1);
    this.lost ||= lost;
    if (lost) connection.break();
    else connection.deliver(exchange, cause);
  }

  private block(connection: Connection, statement: Statement, holders: Connection[]): void {
    const { go, jobs } = this.run;
    const { call, exchange } = statement as { call: RealCall; exchange: Exchange };
    const holder = holders.find((holder) => this.lines.get(holder)?.latest);
    if (!("holder" in statement)) {
      // It waits for what no statement has declared, such as the gap between two keys.
      call.touch(everything);
      if (holders.length === 0) go.idle(call.job);
      if (exchange.request.timeout) {
        statement.timer = go.timer(1, exchange.request.timeout);
        jobs[statement.timer] = {
          fire: () => connection.interpose(() => connection.conversation.timeOut?.(exchange.request)),
        };
      }
    }
    if (holder && holder !== statement.holder) go.block(call.job, this.lines.get(holder)?.latest?.job as number);
    statement.holder = holder;
  }

  private noteAnswer(connection: Connection, line: Line, statement: Statement): void {
    const { go } = this.run;
    const { call, exchange } = statement as { call: RealCall; exchange: Exchange };
    const streaming = connection.peer !== undefined && exchange.piece !== undefined;
    if (exchange.state !== "answered" && !streaming) return;
    if ("holder" in statement) {
      this.calls.current?.touch(everything, connection.site.service);
      if (statement.timer !== undefined) go.clear(statement.timer);
      delete statement.holder;
    }
    const open = connection.conversation.inTransaction && !connection.closed;
    if (open !== (line.began !== undefined)) {
      go.transaction(call.job, (line.began ?? call).job);
      line.began = open ? call : undefined;
    }
    // The replies on one connection keep their order.
    if (line.statements[0] !== statement) return;
    const { piece, request } = exchange;
    if (piece?.caveat) this.run.session.addCaveat("statement", piece.caveat);
    statement.state = "answered";
    const cutOff = !piece && request.answered;
    call.answer(cutOff || piece?.failed === true, () =>
      cutOff ? "the connection was closed" : (piece?.describe?.() ?? ""),
    );
  }
}
