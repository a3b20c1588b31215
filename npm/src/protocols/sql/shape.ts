// Recognises the statements that use one table and no subquery. Only these are told apart by key.

import { is, isName, split, type Token } from "./tokens.ts";

export interface Shape {
  readonly action: "select" | "insert" | "update" | "delete";
  readonly table: string;
  /** The columns that every row it finds has a given value in: those of `column = value` in a chain of ANDs. */
  readonly pinned: ReadonlyMap<string, Token>;
  /** The names on the left of an UPDATE's assignments. */
  readonly assigned: readonly string[];
}

const afterWhere = ["group", "having", "window", "order", "limit", "offset", "fetch", "for", "lock", "returning"];
const afterTable = ["where", "set", ...afterWhere];

export function shapeOf(tokens: readonly Token[]): Shape | undefined {
  const [first, ...rest] = tokens;
  if (rest.some((token) => is(token, "select", "table", "join", "union", "intersect", "except"))) return undefined;
  const find = (...words: string[]) => tokens.findIndex((token) => token.depth === 0 && is(token, ...words));

  if (is(first, "insert")) {
    const table = readTable(tokens, find("into") + 1)?.name;
    if (!table || find("into") < 0 || find("update") >= 0) return undefined;
    return { action: "insert", table, pinned: new Map(), assigned: [] };
  }
  const action = (["select", "update", "delete"] as const).find((verb) => is(first, verb));
  const from = find("from");
  const fits = action === "update" ? from < 0 : action === "delete" ? from === 1 : from > 0;
  const table = readTable(tokens, action === "update" ? 1 : from + 1);
  if (!action || !fits || !table) return undefined;
  let next = table.next;
  if (is(tokens[next], "as")) next++;
  if (isName(tokens[next]) && !is(tokens[next], ...afterTable)) next++;
  // In `update only halls set`, the table would pass for an alias.
  if (is(tokens[table.next - 1], "only", "ignore", "low_priority", "lateral")) return undefined;
  if (next < tokens.length && !is(tokens[next], ...afterTable)) return undefined;

  const clause = (start: number, ends: string[]) => {
    const end = tokens.findIndex((token, at) => at > start && token.depth === 0 && is(token, ...ends));
    return start < 0 ? [] : tokens.slice(start + 1, end < 0 ? undefined : end);
  };
  const assignments = action === "update" ? split(clause(next, ["where"]), ",", 0) : [];
  // A column may have the name of a clause, and so hide the rest of the condition.
  const pinned = new Map(find("or", "xor") < 0 ? equalities(clause(find("where"), afterWhere)) : []);
  return { action, table: table.name, pinned, assigned: assignments.flatMap(namesAssigned) };
}

/** Reads `name` or `schema.name`. */
function readTable(tokens: readonly Token[], start: number): { name: string; next: number } | undefined {
  let at = start;
  while (isName(tokens[at]) && is(tokens[at + 1], ".")) at += 2;
  const token = tokens[at];
  return token && isName(token) ? { name: token.text, next: at + 1 } : undefined;
}

function namesAssigned(assignment: Token[]): string[] {
  const equals = assignment.findIndex((token) => is(token, "=", ":="));
  return assignment.slice(0, equals < 0 ? undefined : equals).map((token) => token.text);
}

function equalities(condition: readonly Token[]): [column: string, value: Token][] {
  const depth = condition[0]?.depth;
  if (depth === undefined) return [];
  const outer = condition.filter((token) => token.depth === depth);
  if (outer.length === 2 && is(outer[0], "(") && is(condition.at(-1), ")")) return equalities(condition.slice(1, -1));
  // BETWEEN and CASE have ANDs of their own.
  if (outer.some((token) => is(token, "or", "xor", "||", ":=", "between", "case"))) return [];
  const terms = split(condition, "and", depth);
  if (terms.length > 1) return terms.flatMap(equalities);

  const column = readTable(condition, 0);
  const [operator, ...right] = condition.slice(column?.next);
  const inList = is(operator, "in") && right.length === 3 && is(right[0], "(");
  const value = inList ? right[1] : is(operator, "=") && right.length === 1 ? right[0] : undefined;
  return column && value && /^(string|number|parameter)$/.test(value.kind) ? [[column.name, value]] : [];
}
