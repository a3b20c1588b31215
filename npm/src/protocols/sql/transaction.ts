// What a statement touches, given the transaction that it is in.
//
// Rows are touched under two roots. "data" is what is committed, and "lock" is who holds a row. So a change within a
// transaction conflicts with other changes at once, but with plain reads only when it is committed.

import type { Touch } from "../protocol.ts";
import { conflict, distinct, reads, wholeServer, writes } from "../touches.ts";
import { type Catalog, type Footprint, footprintOf } from "./footprint.ts";
import type { Bound, Level, Statement } from "./statement.ts";
import type { Dialect } from "./tokens.ts";

/** Any use of a table keeps its definition from changing until the transaction ends. */
const definitions = reads("definitions");

export class Transaction {
  open = false;
  /** PostgreSQL's, of the session and of this transaction. For InnoDB, the touches hold at every level. */
  defaultLevel: Level = "serializable";
  level: Level = "serializable";
  /** What its end touches. */
  held: readonly Touch[] = [];
  private hasSnapshot = false;
  private readonly dialect: Dialect;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  /**
   * What statements would touch if they were sent now. `blocked` is what the statements touch that wait on the server:
   * a transaction may let those go on, by ending or by failing, and their work is then a part of this step.
   */
  foresee(statements: readonly Bound[], catalog: Catalog | undefined, blocked: readonly Touch[]): Touch[] {
    const copy: Transaction = Object.assign(new Transaction(this.dialect), this);
    return distinct([...copy.run(statements, catalog), ...(this.held.length > 0 ? blocked : [])]);
  }

  /** Notes that statements are sent, and gives their touches. Without a catalog, each touches the whole server. */
  run(statements: readonly Bound[], catalog: Catalog | undefined): Touch[] {
    const touches = statements.flatMap((bound) => this.step(bound, catalog));
    return this.open ? touches : [...touches, ...this.held];
  }

  /** Takes the server's word for whether a transaction is open. */
  settle(open: boolean): void {
    if (!open) this.end();
    this.open = open;
  }

  /** Says whether it holds a lock that a statement with these touches asks for. */
  isInTheWayOf(touches: readonly Touch[] = []): boolean {
    return conflict(touches.filter(isLock), this.held);
  }

  /** For a transaction that was open before Hocket followed its connection. */
  assumeAnything(): void {
    this.held = wholeServer;
    this.level = "serializable";
  }

  private step(bound: Bound, catalog: Catalog | undefined): readonly Touch[] {
    const { statement } = bound;
    switch (statement.kind) {
      case "begin":
        return this.begin(statement);
      case "end": {
        const released = this.end();
        this.open = statement.words.has("chain") && !statement.words.has("no");
        return released;
      }
      case "rollback to":
        return this.held;
      case "characteristics":
        this.level = statement.level ?? this.level;
        return [];
      case "savepoint":
      case "setting":
        return [];
    }
    if (!this.open) this.level = this.defaultLevel;
    const footprint = catalog && footprintOf(bound, catalog);
    if (footprint) return this.query(footprint);
    this.held = wholeServer;
    return wholeServer;
  }

  private begin(statement: Statement): readonly Touch[] {
    if (this.dialect === "postgres") {
      this.level = statement.level ?? (this.open ? this.level : this.defaultLevel);
      this.open = true;
      return [];
    }
    // MySQL commits an open transaction first, and frees the tables of LOCK TABLES.
    const released = this.end();
    this.open = true;
    return statement.words.has("snapshot") ? [...released, reads("data")] : released;
  }

  private end(): readonly Touch[] {
    const { held } = this;
    this.held = [];
    this.hasSnapshot = false;
    return held;
  }

  private query({ read, changed, locks, sequences }: Footprint): Touch[] {
    const kept = [definitions, ...locks.map(({ path, write }) => ({ path: ["lock", ...path], write }))];
    const passing = [
      ...read.map((rows) => reads("data", ...rows)),
      ...sequences.map((name) => writes("sequence", name)),
    ];
    if (this.dialect === "mysql") {
      // A plain read locks at SERIALIZABLE, and sees locked rows at READ UNCOMMITTED. Any read may take the snapshot.
      kept.push(...read.map((rows) => reads("lock", ...rows)));
      if (this.open) passing.push(reads("data"));
    } else {
      if (this.open && this.level !== "read committed" && !this.hasSnapshot) passing.push(reads("data"));
      // Predicate locks cover pages and tables, and a chain of them through any tables decides who is aborted.
      if (this.level === "serializable") kept.push(writes("serializable"));
    }
    this.hasSnapshot = true;
    // Of two statements that each want what the other's transaction holds, the order decides who is the victim.
    if (kept.some(isLock)) passing.push(...this.held.filter(isLock).map(({ path }) => reads(...path)));
    this.held = distinct([...this.held, ...kept, ...changed.map((rows) => writes("data", ...rows))]);
    return [...kept, ...passing];
  }
}

/** The whole server counts as a lock too. */
export const isLock = ({ path }: Touch) => path.length === 0 || path[0] === "lock";
