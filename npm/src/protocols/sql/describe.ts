// A statement as the application wrote it, with its parameters filled in and its secrets masked.

import { isSecret, line, mask } from "../wording.ts";
import type { Bound, Value } from "./statement.ts";
import { is, isName, split, type Token } from "./tokens.ts";

export function describeStatements(statements: readonly Bound[], password: string): string {
  return line(statements.map(fillIn).join("; "), [password]);
}

/** The values that a description masks. The server may quote them in its answer. */
export function secretsOf(statements: readonly Bound[]): string[] {
  return statements.flatMap(({ statement, values }) =>
    [...secretTokens(statement.tokens)]
      .map((token) => (token.kind === "parameter" ? values[Number(token.text)] : token.text))
      .filter((value) => typeof value === "string"),
  );
}

function fillIn({ statement: { source, tokens }, values }: Bound): string {
  const secret = secretTokens(tokens);
  const words = tokens.map((token, at) => {
    const gap = token.start > (tokens[at - 1]?.end ?? token.start) ? " " : "";
    if (secret.has(token)) return gap + mask;
    const isFilled = token.kind === "parameter" && Number(token.text) < values.length;
    return gap + (isFilled ? literal(values[Number(token.text)]) : source.slice(token.start, token.end));
  });
  return words.join("");
}

function literal(value: Value): string {
  if (value === undefined) return "?";
  if (Buffer.isBuffer(value)) return `<${value.length} bytes>`;
  const isText = typeof value === "string" && !/^-?(0|[1-9]\d*)(\.\d+)?$/.test(value);
  return isText ? `'${value.replaceAll("'", "''")}'` : String(value);
}

const isValue = (token: Token) => /^(string|parameter|unknown)$/.test(token.kind);

/** The values that follow a secret's name in their clause, or that an INSERT puts in a secret's column. */
function secretTokens(tokens: readonly Token[]): Set<Token> {
  const secret = new Set<Token>();
  let named: Token | undefined;
  for (const token of tokens) {
    const separates = is(token, ",", "and", "or", "where", "from", "values", "set", "limit", "returning");
    if (named && separates && token.depth <= named.depth) named = undefined;
    const namesSecret = isName(token) && (isSecret(token.text) || /^identified$|crypt$/.test(token.text));
    if (namesSecret) named ??= token;
    if (named && isValue(token)) secret.add(token);
    // The body of a function or a DO block is one string.
    if (token.kind === "string" && /(password|identified by)\s+'/i.test(token.text)) secret.add(token);
  }

  const values = tokens.findIndex((token, at) => is(token, "values", "value") && is(tokens[at - 1], ")"));
  const depth = (tokens[values]?.depth ?? 0) + 1;
  const opening = tokens.findLastIndex((token, at) => at < values && token.depth < depth && is(token, "("));
  if (opening < 0) return secret;
  const columns = split(tokens.slice(opening + 1, values - 1), ",", depth).map((column) => column[0]?.text ?? "");
  let column = 0;
  for (const token of tokens.slice(values + 1)) {
    if (token.depth < depth && isName(token)) break;
    if (token.depth < depth) column = 0;
    else if (token.depth === depth && is(token, ",")) column++;
    else if (isValue(token) && isSecret(columns[column] ?? "")) secret.add(token);
  }
  return secret;
}
