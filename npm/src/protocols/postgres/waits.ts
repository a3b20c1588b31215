// Asks PostgreSQL who waits for whom, and keeps the outcome of those waits the same in every run.

import type { Client } from "pg";
import { inCycles } from "../cycles.ts";
import type { Conversation, Wait } from "../protocol.ts";
import { conflict } from "../touches.ts";
import type { PostgresConversation as Connection, Shared } from "./conversation.ts";
import type { Running } from "./running.ts";

type Holders = Map<Connection, Connection[]>;

const blockers = {
  name: "blockers",
  text: `select pid, pg_blocking_pids(pid) || pg_safe_snapshot_blocking_pids(pid) as holders
    from unnest($1::int[]) as pid`,
};

const waitsForRow = {
  name: "waits for a row",
  text: "select from pg_locks where pid = $1 and not granted and locktype in ('tuple', 'transactionid')",
};

/** The real milliseconds that a waiter's look for a deadlock may be late by. */
const lateness = 200;

export class Waits {
  private readonly client: Client;
  private readonly shared: Shared;
  private readonly deadlockTimeout: number;
  /** Statements that were taken back, with the count of releases that each of their holders had then. */
  private readonly parked = new WeakMap<Running, Map<Connection, number>>();

  constructor(client: Client, shared: Shared, deadlockTimeout: number) {
    this.client = client;
    this.shared = shared;
    this.deadlockTimeout = deadlockTimeout;
  }

  async find(busy: readonly Connection[], all: readonly Connection[]): Promise<Map<Conversation, Wait>> {
    const sent = busy.filter((connection) => !this.parkedBehind(connection));
    const holders = await this.askSteadily(sent, all);
    for (const waiter of holders.keys()) {
      const running = this.shared.running.get(waiter);
      if (!running) continue;
      running.hasWaited = true;
      running.waitingSince ||= performance.now();
    }
    const allWait = holders.size === sent.length;
    const deadlocked = inCycles(holders);
    if (allWait) await this.takeBackLatest(holders, deadlocked);
    // Those in a deadlock are as good as running, since the server is about to end one of them.
    for (const waiter of deadlocked) holders.delete(waiter);
    if (holders.size === sent.length) this.addParked(busy, holders);
    return new Map([...holders].map(([waiter, some]) => [waiter, { holders: some }]));
  }

  /** Ends a connection's statement. Gives false if Hocket's role may not. */
  async cancel(connection: Connection): Promise<boolean> {
    const running = this.shared.running.get(connection);
    if (running && this.parked.delete(running)) running.sendAgain();
    const result = await this.client.query("select pg_cancel_backend($1) as sent", [connection.pid]).catch(() => {});
    return result?.rows[0].sent === true;
  }

  private parkedBehind(connection: Connection): Map<Connection, number> | undefined {
    const running = this.shared.running.get(connection);
    return running && this.parked.get(running);
  }

  /** The server looks at one backend after the other. Two like answers held at one moment. */
  private async askSteadily(sent: readonly Connection[], all: readonly Connection[]): Promise<Holders> {
    const first = await this.ask(sent, all);
    if (sent.length < 2 || first.size < sent.length) return first;
    const second = await this.ask(sent, all);
    const same = [...first].every(([waiter, some]) => some.every((holder) => second.get(waiter)?.includes(holder)));
    return same ? second : new Map();
  }

  private async ask(sent: readonly Connection[], all: readonly Connection[]): Promise<Holders> {
    const holders: Holders = new Map();
    if (sent.length === 0) return holders;
    const values = [sent.map(({ pid }) => pid ?? 0)];
    const { rows } = await this.client.query<{ pid: number; holders: number[] }>({ ...blockers, values });
    for (const waiter of sent) {
      const pids = rows.find((row) => row.pid === waiter.pid)?.holders ?? [];
      const ours = all.filter(({ pid }) => pid !== undefined && pids.includes(pid));
      if (ours.length > 0) holders.set(waiter, ours);
    }
    return holders;
  }

  /** Only the statement sent last can be taken back, since nobody has met the locks that it has got so far. */
  private async takeBackLatest(holders: Holders, deadlocked: readonly Connection[]): Promise<void> {
    const { latest, running } = this.shared;
    const waiter = [...holders.keys()].find((connection) => running.get(connection) === latest);
    if (!waiter || !latest?.revocable) return;
    const others = [...holders.keys()].flatMap((other) => (other === waiter ? [] : (running.get(other) ?? [])));
    const cancel = () => this.cancel(waiter);
    if (deadlocked.includes(waiter)) {
      const othersLooked = Math.max(...others.map((other) => other.waitingSince)) + this.deadlockTimeout + lateness;
      if (await latest.takeBack(cancel)) await latest.sendAsVictim(othersLooked);
      return;
    }
    if (!others.some((other) => conflict(other.touches, latest.touches))) return;
    const { rowCount } = await this.client.query({ ...waitsForRow, values: [waiter.pid] });
    latest.revocable = rowCount !== 0;
    if (!latest.revocable) return; // other locks are granted in the order of their queue
    const releases = new Map(holders.get(waiter)?.map((holder) => [holder, holder.releases]));
    if (await latest.takeBack(cancel)) this.parked.set(latest, releases);
    else holders.delete(waiter);
  }

  /** Adds the parked statements to those that wait, except the first that may go on, which is sent again. */
  private addParked(busy: readonly Connection[], holders: Holders): void {
    for (const waiter of busy) {
      const behind = this.parkedBehind(waiter);
      if (behind) holders.set(waiter, [...behind.keys()]);
    }
    const deadlocked = inCycles(holders);
    for (const [waiter, running] of this.shared.running) {
      const behind = this.parked.get(running);
      if (!behind) continue;
      const released = [...behind].some(([holder, releases]) => holder.releases !== releases);
      if (!released && !deadlocked.includes(waiter)) continue;
      this.parked.delete(running);
      this.shared.latest = running;
      running.wasResent ||= released;
      running.sendAgain();
      holders.delete(waiter);
      return;
    }
  }
}
