// Takes the timing of InnoDB's purge out of the search.
//
// A deleted row stays in its indexes until a background thread purges it, and until then it is locked as a row and not
// as a gap. So a row that `setup` has just deleted can turn a deadlock into a plain wait. A schedule therefore begins
// when the purge has caught up, and a snapshot of Hocket's keeps it from going on until the schedule is over.

import { setTimeout as sleep } from "node:timers/promises";
import type { Statement } from "../sql/statement.ts";
import type { Client } from "./client.ts";

/** The real milliseconds that a purge gets. An old transaction of an outsider's holds it up for good. */
const patience = 3000;

export class Purge {
  private readonly client: Client;
  private first = true;
  private changesRows = false;
  private hasTransactions = false;
  private stuck = false;
  private holding = false;

  constructor(client: Client) {
    this.client = client;
  }

  /** Is told of each statement of a schedule. Only some bodies can notice the purge, and the others are spared. */
  note({ kind, words }: Statement, inTransaction: boolean): void {
    this.hasTransactions ||= inTransaction;
    const isOpaque = kind === "other" || kind === "definition";
    this.changesRows ||= isOpaque || ["insert", "replace", "delete"].some((word) => words.has(word));
  }

  begin(): Promise<void> | undefined {
    this.holding = this.first || (this.changesRows && this.hasTransactions);
    this.first = false;
    return this.holding ? this.catchUpAndHold() : undefined;
  }

  end(): Promise<void> | undefined {
    return this.holding ? this.client.ask("commit").then(() => {}) : undefined;
  }

  private async catchUpAndHold(): Promise<void> {
    const deadline = performance.now() + patience;
    let goal: number | undefined;
    while (!this.stuck) {
      const report = await this.client.innodbStatus();
      const figure = (label: string) => Number(new RegExp(`^${label} (\\d+)`, "m").exec(report)?.[1]);
      goal ??= figure("Trx id counter");
      if (figure("History list length") === 0 || figure("Purge done for trx's n:o <") >= goal) break;
      this.stuck = performance.now() > deadline;
      await sleep(1);
    }
    await this.client.ask("set transaction isolation level repeatable read");
    await this.client.ask("start transaction with consistent snapshot");
  }
}
