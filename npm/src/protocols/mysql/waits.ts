// Asks MySQL or MariaDB who waits for whom.
//
// The lock tables of information_schema are a cache that polling keeps from being refreshed. MySQL's performance schema
// is live. On MariaDB only InnoDB's status report is, which names the waiters and not the holders, so those are told by
// the touches of the open transactions.

import { inCycles } from "../cycles.ts";
import type { Conversation, Wait } from "../protocol.ts";
import { isLock } from "../sql/transaction.ts";
import { conflict } from "../touches.ts";
import type { Client } from "./client.ts";
import type { MySQLConversation as Connection, Shared } from "./conversation.ts";

type Holders = Map<Connection, Connection[]>;

export const lockWaits = `select waiter.processlist_id, holder.processlist_id, blocking_engine_transaction_id
  from performance_schema.data_lock_waits
  join performance_schema.threads waiter on waiter.thread_id = requesting_thread_id
  left join performance_schema.threads holder on holder.thread_id = blocking_thread_id`;

interface InnoDBTransaction {
  readonly id: string;
  readonly connection: number;
  readonly waitsFor: string | undefined;
}

export class Waits {
  private readonly client: Client;
  private readonly shared: Shared;
  private readonly isMariaDB: boolean;

  constructor(client: Client, shared: Shared, isMariaDB: boolean) {
    this.client = client;
    this.shared = shared;
    this.isMariaDB = isMariaDB;
  }

  async find(busy: readonly Connection[], all: readonly Connection[]): Promise<Map<Conversation, Wait>> {
    const inInnoDB = this.isMariaDB ? await this.inferHolders(busy, all) : await this.askHolders(all);
    const elsewhere = busy.filter((connection) => !inInnoDB.has(connection));
    const holders: Holders = new Map([...inInnoDB, ...(await this.otherWaits(elsewhere, all))]);
    const waits = busy.map((waiter) => [waiter, { holders: holders.get(waiter) ?? [] }] as const);
    return new Map(waits.filter(([, wait]) => wait.holders.length > 0));
  }

  private async transactions(): Promise<InnoDBTransaction[]> {
    const report = await this.client.innodbStatus();
    const [, ...entries] = report.slice(report.indexOf("\nLIST OF TRANSACTIONS")).split("\n---TRANSACTION ");
    return entries.map((entry) => ({
      id: entry.slice(0, entry.indexOf(",")),
      connection: Number(/^\w+ thread id (\d+)/m.exec(entry)?.[1]),
      waitsFor: /^LOCK WAIT /m.test(entry) ? (/TO BE GRANTED:\n(\w+)/.exec(entry)?.[1] ?? "RECORD") : undefined,
    }));
  }

  private async askHolders(all: readonly Connection[]): Promise<Holders> {
    const holders: Holders = new Map();
    const rows = await this.client.ask(lockWaits);
    if (rows.length === 0) return holders;
    // The lock on a new row goes by the thread that first waited for it, so a holder is told by its transaction.
    // The report leaves out those that have only read.
    const writers = await this.transactions();
    const withID = (id: unknown) => all.find((connection) => connection.id === Number(id));
    for (const [waiting, holding, transaction] of rows) {
      const waiter = withID(waiting);
      const holder = withID(writers.find(({ id }) => id === transaction)?.connection ?? holding);
      if (waiter && holder) holders.set(waiter, [...new Set(holders.get(waiter)).add(holder)]);
    }
    // Those in a deadlock are as good as running, since the server is about to end one of them.
    for (const waiter of inCycles(holders)) holders.delete(waiter);
    return holders;
  }

  private async inferHolders(busy: readonly Connection[], all: readonly Connection[]): Promise<Holders> {
    const waiting = (await this.transactions()).filter(({ waitsFor }) => waitsFor);
    const waiters = busy.filter(({ id }) => waiting.some(({ connection }) => connection === id));
    if (waiters.length === 0) return new Map();
    // MariaDB reports a wait before it has looked for a deadlock, and counts it only afterwards.
    const counted = Number((await this.client.ask("show global status like 'Innodb_row_lock_current_waits'"))[0]?.[1]);
    const still = (await this.transactions()).filter(({ waitsFor }) => waitsFor);
    const steady = JSON.stringify(still) === JSON.stringify(waiting);
    if (!steady || counted !== waiting.filter(({ waitsFor }) => waitsFor === "RECORD").length) return new Map();

    const holdersOf = (waiter: Connection) => {
      const wanted = this.shared.running.get(waiter)?.touches.filter(isLock) ?? [];
      const holding = all.filter((other) => other !== waiter && conflict(other.transaction.held, wanted));
      const idle = holding.filter((other) => !waiters.includes(other));
      const writers = idle.filter((other) => other.transaction.held.some((touch) => touch.write));
      return [writers, idle].find((some) => some.length > 0) ?? holding;
    };
    return new Map(waiters.map((waiter) => [waiter, holdersOf(waiter)]));
  }

  /** Waits for GET_LOCK, and for tables that are locked or being altered. */
  private async otherWaits(busy: readonly Connection[], all: readonly Connection[]): Promise<Holders> {
    const holders: Holders = new Map();
    if (busy.length === 0) return holders;
    const threads = await this.client.ask("show processlist");
    for (const waiter of busy) {
      const state = threads.find(([id]) => Number(id) === waiter.id)?.[6] ?? "";
      const others = all.filter((other) => other !== waiter);
      if (state === "User lock") {
        const owners = await this.ownersOfNamedLocks(waiter);
        const owning = others.filter(({ id }) => owners.includes(id ?? 0));
        holders.set(waiter, owning);
      } else if (/^Waiting for table (metadata|level) lock/.test(state)) {
        const holding = others.filter((other) => other.locksTables || other.transaction.held.length > 0);
        const inTheWay = holding.filter((other) => !busy.includes(other));
        holders.set(waiter, inTheWay);
      }
    }
    for (const waiter of inCycles(holders)) holders.delete(waiter);
    return holders;
  }

  /** A lock changes hands before its waiter wakes, so the owner tells whether the wait is over. */
  private async ownersOfNamedLocks(waiter: Connection): Promise<number[]> {
    const names = (this.shared.running.get(waiter)?.statements ?? []).flatMap(({ statement: { tokens }, values }) =>
      tokens
        .filter((_, at) => tokens[at - 2]?.text === "get_lock")
        .map((token) => (token.kind === "parameter" ? values[Number(token.text)] : token.text)),
    );
    const owners = await Promise.all(names.map((name) => this.client.ask("select is_used_lock(?)", name)));
    return owners.flat(2).map(Number);
  }
}
