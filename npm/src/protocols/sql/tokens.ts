// Cuts SQL into tokens. Hocket needs no grammar: it knows a few plain shapes of statement, and takes every name in
// any other statement for a table or function that the statement may use.

export type Dialect = "postgres" | "mysql";

export interface Token {
  /** A name is a quoted identifier. What is `unknown` could hide anything, as MySQL's executable comments do. */
  readonly kind: "word" | "name" | "string" | "number" | "parameter" | "symbol" | "unknown";
  /** Without quotes, and folded as the server folds it. Of a parameter, its index from 0. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** How many brackets are around it. A bracket is not within itself. */
  readonly depth: number;
}

type Rule = readonly [kind: Token["kind"] | "space", pattern: RegExp];

const number: Rule = ["number", /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?![\w$])/iy];
const word: Rule = ["word", /[\w\u0080-\uffff][\w$\u0080-\uffff]*/y];
const symbol: Rule = ["symbol", /<=>|<>|[<>!:]=|::|\|\||&&|->>?|=>|[\s\S]/y];

const rules: Record<Dialect, readonly Rule[]> = {
  postgres: [
    ["space", /\s+|--.*/y],
    ["unknown", /u&(?=["'])/iy],
    ["string", /'[^']*(?:''[^']*)*'|e'[^'\\]*(?:(?:''|\\[\s\S])[^'\\]*)*'/iy],
    ["string", /(\$(?:[a-zA-Z_]\w*)?\$)[\s\S]*?\1/y],
    ["name", /"[^"]*(?:""[^"]*)*"/y],
    ["parameter", /\$\d+/y],
    number,
    word,
    symbol,
  ],
  mysql: [
    ["unknown", /\/\*M?![\s\S]*?\*\//y],
    ["space", /\s+|(?:--(?=\s|$)|#).*|\/\*[\s\S]*?\*\//y],
    ["string", /'[^'\\]*(?:(?:''|\\[\s\S])[^'\\]*)*'|"[^"\\]*(?:(?:""|\\[\s\S])[^"\\]*)*"/y],
    ["name", /`[^`]*(?:``[^`]*)*`/y],
    ["parameter", /\?/y],
    number,
    word,
    symbol,
  ],
};

export function tokenize(sql: string, dialect: Dialect): Token[] {
  const tokens: Token[] = [];
  let depth = 0;
  let parameters = 0;
  for (let start = 0; start < sql.length; ) {
    const [kind, end] = match(sql, start, dialect);
    const source = sql.slice(start, end);
    if (source === ")" || source === "]") depth--;
    if (kind === "parameter") {
      const index = source === "?" ? parameters++ : Number(source.slice(1)) - 1;
      tokens.push({ kind, text: String(index), start, end, depth });
    } else if (kind !== "space") {
      tokens.push({ kind, text: textOf(kind, source, dialect), start, end, depth });
    }
    if (source === "(" || source === "[") depth++;
    start = end;
  }
  return tokens;
}

function match(sql: string, start: number, dialect: Dialect): [kind: Rule[0], end: number] {
  if (dialect === "postgres" && sql.startsWith("/*", start)) return ["space", endOfNestedComment(sql, start)];
  for (const [kind, pattern] of rules[dialect]) {
    pattern.lastIndex = start;
    if (!pattern.test(sql)) continue;
    const unclosed = kind === "symbol" && /["'`]/.test(sql.charAt(start));
    return unclosed ? ["unknown", sql.length] : [kind, pattern.lastIndex];
  }
  return ["unknown", sql.length];
}

function endOfNestedComment(sql: string, start: number): number {
  let depth = 0;
  for (const mark of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return start + mark.index + 2;
  }
  return sql.length;
}

/** PostgreSQL cuts longer names short. */
const longestName = 63;

function textOf(kind: Token["kind"], source: string, dialect: Dialect): string {
  if (kind === "string") return unquote(source.replace(/^e/i, ""));
  if (kind !== "word" && kind !== "name") return source;
  const name = kind === "name" ? unquote(source) : source.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  return dialect === "mysql" ? name.toLowerCase() : name.slice(0, longestName);
}

/** Backslashes stay, since their meaning depends on the session. */
function unquote(source: string): string {
  const quote = source[0] === "$" ? source.slice(0, source.indexOf("$", 1) + 1) : source.charAt(0);
  const inner = source.slice(quote.length, -quote.length);
  return source[0] === "$" ? inner : inner.replaceAll(quote + quote, quote);
}

/** Says whether a token is one of these keywords or symbols. */
export const is = (token: Token | undefined, ...texts: string[]) =>
  (token?.kind === "word" || token?.kind === "symbol") && texts.includes(token.text);

export const isName = (token: Token | undefined): boolean => token?.kind === "word" || token?.kind === "name";

/** Cuts tokens at the separators that are in no further brackets than `depth`. */
export function split(tokens: readonly Token[], separator: string, depth: number): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.depth === depth && is(token, separator)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}
