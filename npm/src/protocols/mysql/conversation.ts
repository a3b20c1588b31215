// An application's connection to MySQL or MariaDB.

import { Inbox } from "../inbox.ts";
import type { Clock, Conversation, Link, Piece, Request, Touch } from "../protocol.ts";
import { describeStatements, secretsOf } from "../sql/describe.ts";
import { type Bound, parse, type Value } from "../sql/statement.ts";
import { tokenize } from "../sql/tokens.ts";
import { Transaction } from "../sql/transaction.ts";
import { line } from "../wording.ts";
import { Answer, type Expected, type Prepared } from "./answer.ts";
import type { MySQLCatalog } from "./catalog.ts";
import { answers, hasAttributes, readParameters, readQuery } from "./commands.ts";
import { capabilities, commandPacket, commands, type Packet, statuses, takePacket } from "./packets.ts";
import type { Purge } from "./purge.ts";

/** What the connections to one server share. */
export interface Shared {
  readonly password: string;
  readonly catalog: MySQLCatalog;
  readonly purge: Purge;
  /** The statements of a schedule that are sent and not answered. */
  readonly running: Map<MySQLConversation, { touches: readonly Touch[]; statements: readonly Bound[] }>;
}

interface MySQLRequest extends Request {
  readonly command: number | undefined;
  readonly payload: Buffer;
  readonly expected: Expected | null;
  statements(): Bound[];
}

const compression =
  "Hocket cannot follow MySQL's compressed protocol; turn the driver's `compress` option off in tests";

const bind = (text: string, values: Value[] = []) => parse(text, "mysql").map((statement) => ({ statement, values }));

/** MariaDB's name for the statement that was prepared last. */
const latestStatement = 0xffffffff;
const counted = /^(insert|update|delete|replace|load|call|execute)$/;

/**
 * The prepared statements of connections, kept for later searches, since MariaDB cannot be asked for them. A connection
 * goes by a random name in a variable of its session, as its id may be another's after a restart.
 */
const preparedBySession = new Map<string, Map<number, Prepared>>();

export class MySQLConversation implements Conversation {
  expectsServer: boolean;
  id: number | undefined;
  /** It has run LOCK TABLES, and not yet UNLOCK TABLES. */
  locksTables = false;
  readonly transaction = new Transaction("mysql");
  private readonly link: Link;
  private readonly shared: Shared;
  private readonly fromClient = new Inbox();
  private readonly fromServer = new Inbox();
  private readonly exchanges: { answer: Answer; done(answer: Answer): void; lost?(error: Error): void }[] = [];
  private readonly pieces: Piece[] = [];
  private prepared = new Map<number, Prepared>();
  /** The statements with a parameter that was sent ahead, and so is missing among the others. */
  private readonly haveLongData = new Set<number>();
  private readonly file: Buffer[] = [];
  private awaits: "handshake" | Answer["wants"];
  private status = statuses.autocommit;
  private hasEOF: boolean | undefined;
  private hasAttributes: boolean | undefined;
  private session = "";
  private database: string | null | undefined;

  constructor(link: Link, shared: Shared) {
    this.link = link;
    this.shared = shared;
    this.expectsServer = !link.adopted;
    this.awaits = link.adopted ? undefined : "handshake";
  }

  get inTransaction(): boolean {
    return (this.status & statuses.inTransaction) !== 0;
  }

  cutRequests(bytes: Buffer): Request[] {
    this.fromClient.add(bytes);
    const requests: Request[] = [];
    for (let packet = takePacket(this.fromClient); packet; packet = takePacket(this.fromClient)) {
      if (this.awaits !== "file") {
        requests.push(this.awaits ? this.readHandshake(packet) : this.readCommand(packet));
        continue;
      }
      this.file.push(packet.bytes);
      if (packet.payload.length > 0) continue;
      const whole = { bytes: Buffer.concat(this.file.splice(0)), payload: packet.payload };
      requests.push(this.requestOf(whole, undefined, "results", () => bind("load the rows of the file")));
    }
    return requests;
  }

  private readHandshake(packet: Packet): MySQLRequest {
    if (this.awaits !== "handshake") return this.requestOf(packet, undefined, "authentication");
    const flags = packet.payload.readUInt32LE();
    if (flags & (capabilities.compress | capabilities.zstd)) throw new Error(compression);
    const asksForTLS = packet.payload.length === 32 && (flags & capabilities.tls) !== 0;
    return this.requestOf(packet, undefined, asksForTLS ? null : "authentication");
  }

  private readCommand(packet: Packet): MySQLRequest {
    const { payload } = packet;
    const command = payload[0] ?? 0;
    const expected = answers[command];
    if (expected === undefined && this.link.adopted && this.id === undefined) throw new Error(compression);
    if (expected === undefined)
      throw new Error(`Hocket cannot follow MySQL's command ${command}; use SQL in its place`);
    const request = (statements?: () => Bound[]) => this.requestOf(packet, command, expected, statements);
    switch (command) {
      case commands.query: {
        this.hasAttributes = hasAttributes(payload);
        const statements = bind(readQuery(payload));
        return request(() => statements);
      }
      case commands.longData:
        this.haveLongData.add(payload.readUInt32LE(1));
        return request();
      case commands.execute:
      case commands.bulkExecute: {
        const readable = !this.haveLongData.delete(payload.readUInt32LE(1)) && command === commands.execute;
        return request(() => this.readExecution(payload, readable));
      }
      case commands.fetch:
        return request(() => bind("fetch from a cursor"));
      case commands.changeUser:
      case commands.resetConnection:
        return request(() => bind("reset the connection"));
      default:
        return request();
    }
  }

  private readExecution(payload: Buffer, readable: boolean): Bound[] {
    const prepared = this.prepared.get(payload.readUInt32LE(1));
    if (!prepared) return bind("run a statement that was prepared before the search");
    return bind(prepared.text, readable ? readParameters(payload, prepared, this.hasAttributes === true) : []);
  }

  private requestOf(
    { bytes, payload }: Packet,
    command: number | undefined,
    expected: Expected | null,
    statements = (): Bound[] => [],
  ): MySQLRequest {
    const executes = expected === "binary results";
    const isPlumbing = ({ statement }: Bound) =>
      statement.plumbing || (statement.verb === "set" && statement.words.has("autocommit") && !this.inTransaction);
    return {
      bytes,
      payload,
      command,
      expected,
      statements,
      answered: expected !== null,
      // Only some connections know the text of a prepared statement, so neither of these may depend on it.
      plumbing: !executes && statements().every(isPlumbing),
      verb: executes ? "execute" : (statements()[0]?.statement.verb ?? "command"),
      get readsClock() {
        return statements().some(({ statement }) => statement.readsClock);
      },
      describe: () => describeStatements(statements(), this.shared.password),
      touches: () => {
        const blocked = [...this.shared.running].flatMap(([other, { touches }]) => (other === this ? [] : touches));
        return this.transaction.foresee(statements(), this.shared.catalog.of(this.database), blocked);
      },
    };
  }

  cutReplies(bytes: Buffer): Piece[] {
    this.fromServer.add(bytes);
    for (let packet = takePacket(this.fromServer); packet; packet = takePacket(this.fromServer)) {
      const exchange = this.exchanges[0];
      this.expectsServer = false;
      if (!exchange) this.pieces.push({ bytes: packet.bytes, last: false });
      exchange?.answer.take(packet);
      if (!exchange?.answer.whole) continue;
      this.exchanges.shift();
      this.status = exchange.answer.status ?? this.status;
      exchange.done(exchange.answer);
    }
    return this.pieces.splice(0);
  }

  prepare(request: Request): Promise<void> | undefined {
    if (request.plumbing) return undefined;
    const free = !this.awaits && !this.shared.running.has(this);
    if (!free || this.database !== undefined) return this.shared.catalog.learn();
    return this.learnSession().then(() => this.shared.catalog.learn());
  }

  private ask(sql: string): Promise<Answer> {
    return new Promise((done, lost) => {
      this.exchanges.push({ answer: new Answer("results", { hasEOF: false, rowsKept: Infinity }), done, lost });
      const head = this.hasAttributes === false ? [commands.query] : [commands.query, 0, 1];
      this.link.write(commandPacket(Buffer.from(head), Buffer.from(sql)));
    });
  }

  /** The form of the answer also tells which of the protocol's options the client has chosen. */
  private async learnSession(): Promise<void> {
    const first = this.id === undefined;
    const question = "select connection_id(), database(), @hocket := coalesce(@hocket, uuid())";
    let answer = await this.ask(question);
    this.hasAttributes ??= !answer.error;
    if (answer.error) answer = await this.ask(question);
    const [id, database, session] = answer.rows()[0] ?? [];
    if (answer.error) throw new Error(`MySQL does not tell Hocket about a connection: ${answer.error}`);
    this.id = Number(id);
    this.database = database as string | null;
    this.hasEOF = answer.sawEOF;
    this.session = String(session);
    this.prepared = preparedBySession.get(this.session) ?? this.prepared;
    preparedBySession.set(this.session, this.prepared);
    if (!first || !this.link.adopted) return;
    this.settle();
    if (this.inTransaction) this.transaction.assumeAnything();
    for (const { id, text } of await this.shared.catalog.preparedBy(this.id)) {
      const parameters = tokenize(text, "mysql").filter((token) => token.kind === "parameter").length;
      if (!this.prepared.has(id)) this.prepared.set(id, { text, parameters });
    }
  }

  send(request: Request, clock?: Clock): Promise<void> | undefined {
    const { command, expected, payload, statements } = request as MySQLRequest;
    if (command === commands.prepare && this.hasEOF === undefined) {
      return this.learnSession().then(() => this.send(request, clock));
    }
    const { catalog, purge, running } = this.shared;
    const bound = statements();
    const touches = this.transaction.run(bound, clock && catalog.of(this.database));
    if (clock && !request.plumbing) running.set(this, { touches, statements: bound });
    for (const { statement } of bound) {
      if (clock) purge.note(statement, this.transaction.open);
      if (statement.kind === "definition" && clock) catalog.distrust();
      if (statement.verb === "use") this.database = undefined;
      if (/^(lock|unlock|begin|start|reset)$/.test(statement.verb)) this.locksTables = statement.verb === "lock";
    }
    if (command === commands.useDatabase || command === commands.changeUser) this.database = undefined;
    if (command === commands.closeStatement) this.prepared.delete(payload.readUInt32LE(1));
    if (expected) {
      const hasRows = expected === "binary results" || expected === "cursor rows";
      const prepared = hasRows ? this.prepared.get(payload.readUInt32LE(1)) : undefined;
      const answer = new Answer(expected, { hasEOF: this.hasEOF === true, prepared });
      this.exchanges.push({ answer, done: () => this.answered(request as MySQLRequest, bound, answer) });
    }
    this.link.write(request.bytes);
    return undefined;
  }

  private answered(request: MySQLRequest, statements: Bound[], answer: Answer): void {
    this.awaits = answer.wants;
    if (answer.statement) {
      const prepared = { ...answer.statement, text: request.payload.toString("utf8", 1) };
      this.prepared.set(prepared.id, prepared).set(latestStatement, prepared);
    }
    const changesRows = statements.some(({ statement }) => counted.test(statement.verb));
    const words = () => (changesRows ? answer.describe() : answer.describe().replace(/^0 rows$/, "ok"));
    const finish = () => {
      this.shared.running.delete(this);
      if (!answer.wants) this.settle();
      this.pieces.push({
        bytes: Buffer.concat(answer.parts),
        request,
        last: true,
        failed: answer.error !== undefined,
        describe: () => line(words(), [this.shared.password, ...secretsOf(statements)]),
      });
    };
    // An error comes without the status, and may have ended the transaction. A ping leaves the warnings as they are.
    if (!answer.error || !this.transaction.open || /^error (1053|1153|1927|4031):/.test(answer.error)) {
      finish();
      return;
    }
    this.exchanges.push({ answer: new Answer("results", { hasEOF: false }), done: finish });
    this.link.write(commandPacket(Buffer.from([commands.ping])));
  }

  private settle(): void {
    this.transaction.settle(this.inTransaction);
    this.transaction.open ||= !(this.status & statuses.autocommit);
  }

  mayWaitFor(other: MySQLConversation): boolean {
    return (
      other !== this && (other.locksTables || other.transaction.isInTheWayOf(this.shared.running.get(this)?.touches))
    );
  }

  closed(): void {
    preparedBySession.delete(this.session);
    this.shared.running.delete(this);
    for (const { lost } of this.exchanges.splice(0)) lost?.(new Error("a connection to MySQL closed while in use"));
  }
}
