// Statements and replies as a story shows them, without secrets.

import { inspect } from "node:util";
import { clip, withoutPasswords } from "../text/words.ts";

export const mask = "***";

/** Says whether a column, field, parameter or key of this name holds a secret. */
export const isSecret = (name: string) =>
  /pass(word|wd|phrase)|(^|[^a-z])(pass|pwd)($|[^a-z])|secret|token(?!s)|(api|private|access)[-_]?key|credential|authorization|cookie/i.test(
    name,
  );

/** Masks the given secrets, the passwords of URLs, and the secret fields of JSON and of query strings. */
export function hide(text: string, secrets: readonly string[] = []): string {
  let hidden = withoutPasswords(text)
    .replace(/"([\w-]{1,64})"\s*:\s*"(?:[^"\\]|\\.)*"?/g, (all, name) => (isSecret(name) ? `"${name}":"${mask}"` : all))
    .replace(/\b([\w-]{1,64})=[^\s&;'"]+/g, (all, name) => (isSecret(name) ? `${name}=${mask}` : all));
  for (const secret of secrets.filter(Boolean)) {
    const literal = secret.slice(0, 1000).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    // A short password, such as "test", is also a part of harmless words.
    hidden = hidden.replace(new RegExp(secret.length < 8 ? `(?<!\\w)${literal}(?!\\w)` : literal, "g"), mask);
  }
  return hidden;
}

/** One line of a story. Secrets go before the text is cut short, which could leave half of one. */
export const line = (text: string, secrets: readonly string[] = []) =>
  clip(hide(text.slice(0, 10_000), secrets).replace(/\s+/g, " ").trim(), 240);

export const showValue = (value: unknown) =>
  inspect(value, { depth: 4, maxArrayLength: 12, breakLength: Infinity, compact: true });

export const countRows = (count: number) => (count === 1 ? "1 row" : `${count} rows`);

/** How many rows of a result a story shows. */
export const rowsShown = 3;

/** Words the first rows of a result, as in `[{ spent_by: null }]`. */
export function showRows(columns: readonly string[], rows: readonly (readonly unknown[])[], count: number): string {
  const field = (value: unknown, index: number) => {
    const name = columns[index] ?? "?";
    return `${name}: ${value !== null && isSecret(name) ? mask : showValue(value)}`;
  };
  const shown = rows.map((row) => `{ ${row.map(field).join(", ")} }`);
  if (count > rows.length) shown.push(`… ${count - rows.length} more`);
  return `[${shown.join(", ")}]`;
}
