// An application's connection to PostgreSQL.

import { serialize } from "pg-protocol";
import type { Clock, Conversation, Link, Piece, Request, Touch } from "../protocol.ts";
import { describeStatements, secretsOf } from "../sql/describe.ts";
import { type Catalog, footprintOf } from "../sql/footprint.ts";
import type { Bound, Level, Statement } from "../sql/statement.ts";
import { isLock, Transaction } from "../sql/transaction.ts";
import { line } from "../wording.ts";
import type { Answer } from "./answer.ts";
import type { PostgresCatalog } from "./catalog.ts";
import { Channel, ownStep } from "./channel.ts";
import { Fields } from "./messages.ts";
import { type Batch, BatchCutter, cancellation, encryption, type Step, startup } from "./requests.ts";
import { Running } from "./running.ts";

/** What the connections to one server share. */
export interface Shared {
  readonly password: string;
  readonly catalog: PostgresCatalog;
  /** The statements of a schedule that are sent and not answered, oldest first. */
  readonly running: Map<PostgresConversation, Running>;
  /** The one that was sent last. */
  latest: Running | undefined;
}

interface PostgresRequest extends Request {
  readonly batch: Batch;
}

const aboutSession = `select pg_backend_pid(), current_database(), current_setting('default_transaction_isolation'),
  (select json_object_agg(name, statement) from pg_prepared_statements where name <> 'hocket'),
  exists (select from pg_listening_channels())`;

const textOf = ({ source, tokens }: Statement) => source.slice(tokens[0]?.start, tokens.at(-1)?.end);

export class PostgresConversation implements Conversation {
  readonly expectsServer = false;
  pid: number | undefined;
  releases = 0;
  private readonly shared: Shared;
  private readonly channel: Channel;
  private readonly cutter: BatchCutter;
  private readonly transaction = new Transaction("postgres");
  private database: string | undefined;
  /** Nothing has run that could change what `aboutSession` gave. */
  private sessionKnown = false;
  private listens = false;
  /** It is older than the search, and has not been used or asked about since. */
  private mayListen: boolean;
  /** The server is within a batch or a COPY, where no statement of Hocket's may come. */
  private midway = false;
  /** The step that the rows of a COPY answer to. */
  private copy: Step | undefined;
  /** The statements of the open transaction, as long as it has only begun and made settings. */
  private preamble: string[] | undefined;
  private snapshotTooEarly = false;

  constructor(link: Link, shared: Shared) {
    this.shared = shared;
    this.channel = new Channel(link, shared.password);
    this.mayListen = link.adopted;
    this.cutter = new BatchCutter(link.adopted);
  }

  get inTransaction(): boolean {
    return this.channel.status !== "I";
  }

  private get catalog(): Catalog | undefined {
    return this.shared.catalog.of(this.database);
  }

  cutRequests(bytes: Buffer): Request[] {
    this.mayListen = false;
    return this.cutter.cut(bytes).map((batch) => this.requestOf(batch));
  }

  cutReplies(bytes: Buffer): Piece[] {
    return this.channel.cut(bytes);
  }

  private requestOf(batch: Batch): PostgresRequest {
    const ending = batch.has("c", "f") ? "the rows of the copy" : "the end of the cursor";
    return {
      batch,
      bytes: Buffer.concat(batch.steps.map((step) => step.bytes)),
      answered: !batch.has("X", cancellation) && batch.steps.some((step) => step.type !== "H"),
      get plumbing() {
        return !batch.continues && batch.statements.every(({ statement }) => statement.plumbing);
      },
      get verb() {
        return batch.statements[0]?.statement.verb ?? "sync";
      },
      get readsClock() {
        return batch.statements.some(({ statement }) => statement.readsClock);
      },
      describe: () => describeStatements(batch.statements, this.shared.password) || ending,
      touches: () => {
        const blocked = [...this.shared.running].flatMap(([other, { touches }]) => (other === this ? [] : touches));
        const touches = this.transaction.foresee(batch.statements, this.catalog, blocked);
        return batch.continues ? [...touches, ...this.transaction.held] : touches;
      },
    };
  }

  prepare(request: Request): Promise<void> | undefined {
    const { batch } = request as PostgresRequest;
    if (request.plumbing && this.pid !== undefined) return undefined;
    const learnTables = () => this.shared.catalog.learn(batch.statements);
    const free = !this.midway && !this.shared.running.has(this) && !batch.has(startup, encryption, cancellation, "p");
    // Within a transaction, the question would take the snapshot.
    const asks = free && !this.sessionKnown && (!this.inTransaction || this.pid === undefined);
    return asks ? this.learnSession().then(learnTables) : learnTables();
  }

  private async learnSession(): Promise<void> {
    const { rows, error } = await this.channel.ask(aboutSession);
    if (this.inTransaction) {
      this.transaction.settle(true);
      this.transaction.assumeAnything();
    }
    if (error?.code === "25P02") return; // in a failed transaction, which the client has yet to end
    if (!rows[0]) throw new Error(`PostgreSQL does not tell Hocket about a connection: ${error?.message}`);
    const [pid, database, level, prepared, listens] = new Fields(rows[0]).values().map((value) => value?.toString());
    this.pid = Number(pid);
    this.database = database;
    this.transaction.defaultLevel = level === "read uncommitted" ? "read committed" : (level as Level);
    for (const [name, text] of Object.entries<string>(JSON.parse(prepared ?? "{}"))) {
      this.cutter.statement(name).text ??= text;
    }
    this.listens = listens === "t";
    this.sessionKnown = true;
  }

  send(request: Request, clock?: Clock): undefined {
    const { batch } = request as PostgresRequest;
    const wasMidway = this.midway;
    const steps = this.withAdditions(batch);
    this.keepSnapshotLate(batch);
    const touches = this.note(batch, clock !== undefined);
    const awaited = this.copy && batch.has("c", "f") ? [this.copy] : steps;
    if (request.answered) this.midway = steps.at(-1)?.type === "H";
    const done = (answer: Answer) => this.answered(request as PostgresRequest, answer);
    if (!clock || request.plumbing) {
      this.channel.send(steps, done, awaited);
      return;
    }
    const [only, ...more] = batch.statements;
    const isOneQuery = only?.statement.kind === "query" && more.length === 0 && !wasMidway && !this.midway;
    const mayQueue = this.shared.running.size > 0 && touches.some(isLock) && this.channel.status !== "E";
    const running = new Running(this.channel, { steps, awaited, touches, done }, isOneQuery && mayQueue);
    this.shared.running.set(this, running);
    this.shared.latest = running;
  }

  private withAdditions(batch: Batch): Step[] {
    // postgres.js has a statement described and then waits. The Sync frees what the description has locked.
    const onlyDescribes = batch.has("P") && batch.has("H") && !batch.has("B", "E") && !this.midway;
    if (onlyDescribes) return [...batch.steps, ownStep(serialize.sync())];
    if (batch.has("D")) return [...batch.steps];
    // The story needs the columns of a statement that was described before the search.
    return batch.steps.flatMap((step) => {
      if (step.type !== "B" || !step.portal || step.portal.prepared.columns) return step;
      return [step, { ...ownStep(serialize.describe({ type: "P", name: step.name })), prepared: step.portal.prepared }];
    });
  }

  /**
   * Parsing a statement takes the transaction's snapshot. That would be earlier on a cold connection than on a warm
   * one, and no event. So a transaction that has done nothing else is begun again when the statement is run.
   */
  private keepSnapshotLate(batch: Batch): void {
    if (!this.preamble || this.channel.status !== "T" || this.transaction.level === "read committed") return;
    if (batch.statements.length === 0) {
      this.snapshotTooEarly ||= batch.has("P");
    } else if (this.snapshotTooEarly) {
      this.channel.run(["rollback", ...this.preamble]);
      this.snapshotTooEarly = false;
    }
  }

  /** Notes what a batch does to the session, and gives its touches. */
  private note(batch: Batch, scheduled: boolean): Touch[] {
    for (const { statement } of batch.statements) {
      const { kind, verb, calls } = statement;
      if (kind === "begin" && !this.inTransaction) this.preamble = [];
      if (kind === "begin" || kind === "setting" || kind === "characteristics") this.preamble?.push(textOf(statement));
      else this.preamble = undefined;
      if (/^(set|reset|discard|do|call)$/.test(verb) && kind !== "characteristics") this.sessionKnown = false;
      if (calls.has("set_config")) this.sessionKnown = false;
      if (verb === "listen") this.listens = true;
      if (kind === "definition" && scheduled) this.shared.catalog.distrust();
    }
    return this.transaction.run(batch.statements, scheduled ? this.catalog : undefined);
  }

  private answered(request: PostgresRequest, answer: Answer): void {
    const { statements, steps } = request.batch;
    const running = this.shared.running.get(this);
    this.shared.running.delete(this);
    this.copy = answer.wantsRows ? steps.at(-1) : undefined;
    this.midway = answer.wantsRows || (this.midway && !request.batch.has("c", "f"));
    if (!this.midway) this.transaction.settle(this.inTransaction);
    if (!this.inTransaction) this.snapshotTooEarly = false;
    const ends = statements.some(({ statement }) => statement.kind !== "query");
    const isOpaque = running?.touches.some(({ path }) => path.length === 0) ?? true;
    if (ends || isOpaque || answer.error || running?.hasWaited || !this.inTransaction) this.releases++;
    this.channel.emit({
      bytes: Buffer.concat(answer.parts),
      request,
      last: true,
      failed: answer.error !== undefined,
      caveat: running?.wasResent ? this.caveatOfResending(statements) : undefined,
      describe: () => line(answer.describe(), [this.shared.password, ...secretsOf(statements)]),
    });
  }

  /** A statement on one row reads that again after a wait. Any other keeps the snapshot that it came with. */
  private caveatOfResending([only]: readonly Bound[]): string | undefined {
    if (!only || this.transaction.level !== "read committed") return undefined;
    const { shape } = only.statement;
    const [table, key] = (shape && this.catalog && footprintOf(only, this.catalog)?.read[0]) ?? [];
    if (shape?.action === "insert" || (table && key)) return undefined;
    const statement = describeStatements([only], this.shared.password);
    return `where \`${statement}\` was second in line for a lock, it saw the data as of the end of that wait, and not of its start`;
  }

  mayWaitFor(other: PostgresConversation): boolean {
    return other !== this && other.transaction.isInTheWayOf(this.shared.running.get(this)?.touches);
  }

  catchUp(): Promise<void> | undefined {
    if (this.mayListen) {
      this.mayListen = false;
      return this.learnSession();
    }
    // The server sends notifications only between transactions, and before it says that it is ready.
    if (!this.listens || this.midway || this.inTransaction || this.shared.running.has(this)) return undefined;
    return this.channel.ask("select").then(() => {});
  }

  closed(): void {
    this.releases++;
    this.shared.running.delete(this);
    this.channel.closed();
  }
}
