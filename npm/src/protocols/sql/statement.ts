// What can be told of a statement from its text alone.

import { type Shape, shapeOf } from "./shape.ts";
import { type Dialect, is, isName, split, type Token, tokenize } from "./tokens.ts";

export type Level = "read committed" | "repeatable read" | "serializable";

export type Kind =
  | "begin"
  | "end"
  | "savepoint"
  | "rollback to"
  /** SET TRANSACTION and its like. */
  | "characteristics"
  /** It sets or shows something of its own session. */
  | "setting"
  /** SELECT, INSERT, UPDATE, DELETE and their like. */
  | "query"
  /** It may change what the catalog says. */
  | "definition"
  | "other";

export interface Statement {
  /** The whole text that it is a part of. The tokens' places are in this. */
  readonly source: string;
  readonly tokens: readonly Token[];
  readonly kind: Kind;
  readonly verb: string;
  /** Its keywords and unquoted names. */
  readonly words: ReadonlySet<string>;
  /** All that could name a table or a function. */
  readonly names: ReadonlySet<string>;
  /** The names that are followed by a bracket. */
  readonly calls: ReadonlySet<string>;
  readonly level: Level | undefined;
  /** Drivers send it by themselves, on a new connection or to test an old one. */
  readonly plumbing: boolean;
  readonly readsClock: boolean;
  readonly shape: Shape | undefined;
}

/** A parameter of a statement. Undefined is a value that Hocket cannot read. */
export type Value = string | number | bigint | boolean | null | Buffer | undefined;

/** A statement as it is run. */
export interface Bound {
  readonly statement: Statement;
  readonly values: readonly Value[];
}

const parsed = new Map<string, Statement[]>();

/** Gives the statements of a text. Every schedule sends the same texts, so the latest are remembered. */
export function parse(source: string, dialect: Dialect): Statement[] {
  const known = parsed.get(dialect + source);
  if (known) return known;
  const parts = split(tokenize(source, dialect), ";", 0).filter((tokens) => tokens.length > 0);
  const statements = parts.map((tokens) => classify(source, tokens, dialect));
  if (parsed.size >= 1000) parsed.clear();
  if (source.length < 20_000) parsed.set(dialect + source, statements);
  return statements;
}

const clocks =
  /^(now|sysdate|curdate|curtime|age|current_(timestamp|date|time)|localtime(stamp)?|utc_(timestamp|date|time)|(clock|statement|transaction|unix)_timestamp)$/;

function classify(source: string, tokens: Token[], dialect: Dialect): Statement {
  const words = new Set(tokens.filter((token) => token.kind === "word").map((token) => token.text));
  const names = new Set(tokens.filter(isName).map((token) => token.text));
  // With ANSI_QUOTES, MySQL takes "this" for a name.
  for (const token of tokens)
    if (token.kind === "string" && source[token.start] === '"') names.add(token.text.toLowerCase());
  const calls = new Set(tokens.filter((token, at) => isName(token) && is(tokens[at + 1], "(")).map(({ text }) => text));
  const verb = tokens.find((token) => token.kind === "word")?.text ?? "statement";
  const kind = kindOf(verb, tokens, words, dialect);
  const compares = tokens.some((token) => is(token, "<", ">", "<=", ">=", "between"));
  const isClock = (word: string) => clocks.test(word) && (calls.has(word) || /_|^local/.test(word));
  return {
    source,
    tokens,
    kind,
    verb,
    words,
    names,
    calls,
    level: levelOf(words),
    plumbing: kind === "setting" || (kind === "query" && isDriversQuery(tokens, names)),
    readsClock: kind === "query" && compares && [...words].some(isClock),
    shape: kind === "query" ? shapeOf(tokens) : undefined,
  };
}

function kindOf(verb: string, tokens: Token[], words: Set<string>, dialect: Dialect): Kind {
  const has = (...some: string[]) => some.some((word) => words.has(word));
  if (tokens.some((token) => token.kind === "unknown")) return "definition";
  switch (verb) {
    case "begin":
      return has("atomic") ? "definition" : "begin";
    case "start":
      return has("transaction") ? "begin" : "other";
    case "commit":
    case "end":
    case "abort":
    case "rollback":
      if (has("prepared")) return "other";
      return has("to") ? "rollback to" : "end";
    case "savepoint":
    case "release":
      return "savepoint";
    case "set":
      if (has("select", "global", "persist", "password", "constraints", "snapshot", "statement")) return "other";
      if (dialect === "mysql" && (has("autocommit") || tokens.some((token) => is(token, "(")))) return "other";
      return is(tokens[1], "transaction") || has("transaction_isolation") ? "characteristics" : "setting";
    case "show":
      return dialect === "postgres" || has("variables", "warnings") ? "setting" : "other";
    case "use":
    case "deallocate":
      return "setting";
    case "reset":
      return dialect === "postgres" ? "setting" : "other";
    case "select":
    case "with":
      return has("into") && !has("insert", "merge") && dialect === "postgres" ? "definition" : "query";
    case "insert":
    case "update":
    case "delete":
    case "replace":
    case "merge":
    case "values":
    case "table":
      return "query";
    default:
      return /^(create|alter|drop|rename|do|call|execute|import)$/.test(verb) ? "definition" : "other";
  }
}

/** Of a statement that begins a transaction or sets its characteristics. In doubt, the strictest. */
function levelOf(words: Set<string>): Level | undefined {
  if (words.has("serializable") || words.has("transaction_isolation")) return "serializable";
  if (words.has("repeatable")) return "repeatable read";
  return words.has("isolation") ? "read committed" : undefined;
}

const probes = [
  /^select 1( \+ 1 as result)?$/,
  /^select (\* from )?(version|database|current_schema|current_database) \( \)( as \w+)?$/,
  /^select( ,| @ @ (\w+ \. )?\w+( as \w+)?)+( limit 1)?$/,
];

function isDriversQuery(tokens: Token[], names: Set<string>): boolean {
  const readsTypes = names.has("pg_type") && (names.has("typarray") || names.has("typelem"));
  if (readsTypes) return !["insert", "update", "delete", "pg_class"].some((name) => names.has(name));
  if (tokens.length > 100) return false;
  const text = tokens.map((token) => token.text).join(" ");
  return probes.some((probe) => probe.test(text));
}
