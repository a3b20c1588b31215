// The arguments and replies of one schedule's calls. Two runs of the same schedule should differ only in their
// ids and times, which come from a counter, from crypto or from a database. Any other difference is state that
// has outlived a run.

import { EventEmitter } from "node:events";
import { types } from "node:util";
import { clip, show } from "../text/words.ts";

/** A value that holds no others, and the name of the nearest property above it. */
interface Leaf {
  readonly key: string;
  readonly value: unknown;
}

interface Exchange {
  readonly call: string;
  readonly isReply: boolean;
  readonly leaves: Leaf[];
}

const maxExchanges = 2000;
const maxLeaves = 500;
const maxDepth = 6;

const idWords = /(^|_)(\w{0,4}ids?|key|token|seq|sequence|serial|number|no|ref|ticket|nonce|code|port)$/;
const timeWords = /(^|_)(at|time|date|timestamp|duration|elapsed|took|ms)$/;
const createsRows = /(^|[._])(insert|create|add|save|next|new|open|start|begin|register|enqueue|allocate|generate)/;
const snakeCase = (name: string) => name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();

function collect(value: unknown, key: string, depth: number, leaves: Leaf[]): void {
  if (leaves.length >= maxLeaves || depth > maxDepth) return;
  if (typeof value === "string" && /^[[{]/.test(value)) {
    collect(parsed(value), key, depth + 1, leaves);
  } else if (Object(value) !== value) {
    leaves.push({ key, value });
  } else if (types.isNativeError(value)) {
    leaves.push({ key, value: value.name });
  } else if (isData(value)) {
    for (const [name, item] of entriesOf(value)) collect(item, name ?? key, depth + 1, leaves);
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return ` ${text}`; // a text like any other
  }
}

/** Leaves out bytes, and what is alive, such as a connection with its own counters. */
function isData(value: unknown): value is object {
  if (typeof value !== "object" || types.isProxy(value)) return false;
  return !(value instanceof EventEmitter) && !ArrayBuffer.isView(value);
}

/** It runs no getter. */
function entriesOf(value: object): [string | undefined, unknown][] {
  if (Array.isArray(value) || types.isSet(value) || types.isMap(value)) {
    return [...value].slice(0, maxLeaves).map((item) => [undefined, item]);
  }
  return Object.entries(Object.getOwnPropertyDescriptors(value))
    .filter(([name, { enumerable }]) => enumerable && !name.startsWith("_"))
    .map(([name, property]) => [/\d/.test(name) ? undefined : name, property.value]); // an id names nothing
}

function looksLikeId({ key, value }: Leaf, { call, isReply }: Exchange): boolean {
  if (!["string", "number", "bigint"].includes(typeof value)) return false;
  const text = String(value);
  if (idWords.test(snakeCase(key)) || timeWords.test(snakeCase(key))) return true;
  const isAmount = typeof value === "string" ? /^-?\d{1,5}(\.\d+)?$/.test(text) : Number(value) < 1e9;
  if (!isAmount) return /\d|.[A-Z].*[a-z]|^[a-f]{6,}$/.test(text);
  return key === "" && (!isReply || createsRows.test(snakeCase(call)) || idWords.test(snakeCase(call)));
}

/** The leaves that others have no match for. Their order does not count, as that of rows may follow their ids. */
function unmatched(leaves: Leaf[], others: Leaf[]): Leaf[] {
  const left = [...others];
  return leaves.filter(({ key, value }) => {
    const match = left.findIndex((other) => other.key === key && Object.is(other.value, value));
    if (match >= 0) left.splice(match, 1);
    return match < 0;
  });
}

const word = (leaves: Leaf[]) =>
  clip(leaves.map(({ key, value }) => (key ? `${key}: ` : "") + show(value)).join(", "), 100) || "less";

export class Exchanges {
  private readonly list: Exchange[] = [];

  add(call: string, isReply: boolean, value: unknown): void {
    if (this.list.length >= maxExchanges) return;
    const leaves: Leaf[] = [];
    collect(value, "", 0, leaves);
    this.list.push({ call, isReply, leaves });
  }

  /** Words the first difference from an earlier run of the same schedule that is no id, if there is one. */
  differenceFrom(earlier: Exchanges): string | undefined {
    const before = earlier.changes(this);
    const now = this.changes(earlier);
    for (const [i, { call, isReply }] of this.list.entries()) {
      const [was, is] = [before[i], now[i]];
      if (!was || !is || (was.onlyIds && is.onlyIds && was.leaves.length === is.leaves.length)) continue;
      return `${call} ${isReply ? "replied with" : "was given"} ${word(was.leaves)} at first, and with the same choices later ${word(is.leaves)}`;
    }
    return undefined;
  }

  /** A value that looks like an id anywhere in the run is one everywhere. */
  private changes(other: Exchanges): { leaves: Leaf[]; onlyIds: boolean }[] {
    const ids = new Set<string>();
    const changed = this.list.map((exchange, i) => {
      const leaves = unmatched(exchange.leaves, other.list[i]?.leaves ?? []);
      for (const leaf of leaves) if (looksLikeId(leaf, exchange)) ids.add(String(leaf.value));
      return leaves;
    });
    return changed.map((leaves) => ({ leaves, onlyIds: leaves.every(({ value }) => ids.has(String(value))) }));
  }
}
