// Which rows a statement may read, lock and change, by its text and the catalog.
//
// A table goes by its bare name, so tables of one name in several schemas count as one.

import type { Touch } from "../protocol.ts";
import { reads, writes } from "../touches.ts";
import type { Shape } from "./shape.ts";
import type { Bound, Statement, Value } from "./statement.ts";
import { is, type Token } from "./tokens.ts";

/** When two values of a column are the same key. `caseless` is text under a collation that ignores case and accents. */
export type KeyType = "integer" | "text" | "caseless" | "uuid" | "other";

export interface Table {
  /** Even reading it may do anything: it has policies, is foreign, or is a view that calls a function. */
  readonly opaque: boolean;
  /** Changing it may do anything: it has triggers, rules or deferred constraints, or is a view. */
  readonly opaqueToChange: boolean;
  readonly primaryKey: readonly { readonly column: string; readonly type: KeyType }[];
  /** The columns in which a change concerns other rows: those that are unique or referred to. */
  readonly constrained: readonly string[] | "all";
  /** What a view reads. */
  readonly sources: readonly string[];
  /** The tables that its foreign keys refer to, and those that refer to it. */
  readonly parents: readonly string[];
  readonly children: readonly string[];
  readonly sequences: readonly string[];
}

export interface Catalog {
  table(name: string): Table | undefined;
  /** Says whether the statement names a function, or anything else but a table, that may read or change data. */
  hidesEffects(statement: Statement): boolean;
}

/** The paths of rows are [table] or [table, key]. */
export interface Footprint {
  readonly read: string[][];
  readonly changed: string[][];
  /** A shared lock is a read, and an exclusive one a write. */
  readonly locks: Touch[];
  readonly sequences: string[];
}

/** Gives undefined if there is no telling. */
export function footprintOf({ statement, values }: Bound, catalog: Catalog): Footprint | undefined {
  if (statement.kind !== "query" || catalog.hidesEffects(statement)) return undefined;
  const survey = new Survey(catalog);
  const { shape, tokens } = statement;
  const locks = tokens.some((token, at) => is(token, "update", "share") && is(tokens[at - 1], "for", "key", "in"));
  if (shape) {
    survey.addPlain(shape, values, locks);
  } else {
    const changes = tokens.some((token, at) => isChange(token, tokens[at - 1], tokens[at + 1]));
    for (const name of [...statement.names].filter((name) => catalog.table(name))) {
      if (changes) survey.change([name], true);
      else survey.read([name], locks);
    }
    if (changes && survey.footprint.changed.length === 0) return undefined;
  }
  const usesDefaults = ["insert", "merge", "default"].some((word) => statement.words.has(word));
  if (!usesDefaults) survey.footprint.sequences.length = 0;
  return survey.known ? survey.footprint : undefined;
}

function isChange(token: Token, before: Token | undefined, after: Token | undefined): boolean {
  if (is(token, "replace")) return !is(after, "(");
  return is(token, "insert", "delete", "merge") || (is(token, "update") && !is(before, "for", "key"));
}

class Survey {
  readonly footprint: Footprint = { read: [], changed: [], locks: [], sequences: [] };
  known = true;
  private readonly catalog: Catalog;
  private readonly visited = new Set<string>();

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  addPlain(shape: Shape, values: readonly Value[], locks: boolean): void {
    const table = this.table(shape.table);
    if (!table) return;
    const { constrained } = table;
    const key = keyOf(table, shape, values);
    const rows = key === undefined ? [shape.table] : [shape.table, key];
    const movesKeys = shape.assigned.some((column) => constrained === "all" || constrained.includes(column));
    // A new key or unique value can meet any row, and on InnoDB any locked gap.
    if (shape.action === "select") this.read(rows, locks);
    else if (shape.action === "insert") this.change([shape.table], false);
    else if (movesKeys) this.change([shape.table], true);
    else this.change(rows, shape.action === "delete");
  }

  read(rows: string[], locks: boolean): void {
    const table = this.visit(locks ? "lock" : "read", rows);
    if (!table) return;
    this.footprint.read.push(rows);
    if (locks) this.footprint.locks.push(writes(...rows));
    for (const source of table.sources) this.read([source], locks);
  }

  change(rows: string[], cascades: boolean): void {
    const table = this.visit(cascades ? "cascade" : "change", rows);
    if (!table) return;
    if (table.opaqueToChange) this.known = false;
    this.read(rows, true);
    this.footprint.changed.push(rows);
    this.footprint.sequences.push(...table.sequences);
    for (const parent of table.parents) {
      this.footprint.read.push([parent]);
      this.footprint.locks.push(reads(parent));
    }
    if (cascades) for (const child of table.children) this.change([child], true);
  }

  /** Gives the table of the rows, unless they have been surveyed for this purpose. */
  private visit(purpose: string, rows: string[]): Table | undefined {
    const visit = [purpose, ...rows].join("\0");
    if (this.visited.has(visit)) return undefined;
    this.visited.add(visit);
    return this.table(rows[0] ?? "");
  }

  private table(name: string): Table | undefined {
    const table = this.catalog.table(name);
    if (!table || table.opaque) this.known = false;
    return table;
  }
}

/** The primary key that a statement is confined to, in a spelling that equal keys share. */
function keyOf(table: Table, shape: Shape, values: readonly Value[]): string | undefined {
  const parts = table.primaryKey.map(({ column, type }) => {
    const token = shape.pinned.get(column);
    if (!token) return undefined;
    const literal = token.kind === "number" ? wholeNumber(token.text) : token.text;
    const spelling = spell(token.kind === "parameter" ? values[Number(token.text)] : literal, type);
    return spelling === undefined ? undefined : `${column}=${spelling}`;
  });
  return parts.length > 0 && !parts.includes(undefined) ? parts.join() : undefined;
}

/** Longer numbers may be compared as floats, under which several are equal. */
const wholeNumber = (text: string) => (/^-?\d{1,15}$/.test(text) ? BigInt(text) : undefined);

function spell(value: Value, type: KeyType): string | undefined {
  if (type === "integer") return typeof value === "object" ? undefined : wholeNumber(String(value))?.toString();
  if (typeof value !== "string") return undefined;
  if (type === "uuid") return /^[\da-f-]+$/i.test(value) ? value.replaceAll("-", "").toLowerCase() : undefined;
  if (type === "caseless") return /^[\w@.:-]+$/.test(value) ? value.toLowerCase() : undefined;
  return type === "text" && !value.includes("\\") ? value.trimEnd() : undefined;
}
