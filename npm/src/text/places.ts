// Lines of the user's source, from V8's stacks and through whatever source maps the test runner has.

import { readFileSync } from "node:fs";
import { findSourceMap } from "node:module";
import { relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { withoutPasswords } from "./words.ts";

export type Site = NodeJS.CallSite;

export interface Place {
  /** Relative to the working directory. */
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A function that is on the stack. */
export type Running = (...args: never[]) => unknown;

const keepSites = (_: Error, sites: Site[]) => sites;

/** The frames below a function that is running. */
export function stackBelow(top: Running, depth: number): Site[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: [] as Site[] };
  try {
    Error.prepareStackTrace = keepSites;
    Error.stackTraceLimit = depth;
    Error.captureStackTrace(holder, top);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export const isHockets = (site: Site | undefined) => site?.getFileName() === __filename;

/** Says whether a file is neither Node's, nor a package's, nor this one. */
export function isUsers(file: string | null | undefined): file is string {
  return Boolean(file) && file !== __filename && !/^(node|wasm):|^<|[\\/]node_modules[\\/]/.test(file as string);
}

/** Places, by a generated position or by the text of a stack. */
const mapped = new Map<string, Place | undefined>();

/** The innermost line of the user's own. With `awaiting`, that may be of a function that only waits for this. */
export function placeIn(sites: Site[], awaiting = false): Place | undefined {
  const site = sites.find((site) => isUsers(site.getFileName()) && (awaiting || !site.isAsync()));
  if (!site) return undefined;
  const key = `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`;
  if (!mapped.has(key)) mapped.set(key, original(site, key));
  return mapped.get(key);
}

/** The line that has called Hocket or Node, unless that is a package's. */
export function directCaller(sites: Site[]): Place | undefined {
  const site = sites.find((site) => !isHockets(site) && !(site.getFileName() ?? "node:").startsWith("node:"));
  return site && placeIn([site], true);
}

function original(site: Site, generated: string): Place | undefined {
  if (Error.prepareStackTrace) return placeInText(String(Error.prepareStackTrace(new Error(), [site])));
  const map = findSourceMap(site.getFileName() as string);
  const entry = map?.findEntry((site.getLineNumber() ?? 1) - 1, (site.getColumnNumber() ?? 1) - 1);
  if (!entry || !("originalLine" in entry)) return placeInText(` at ${generated}`);
  return placeInText(` at ${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`);
}

/** The line of the user's own that is calling. */
export const here = (depth = 24) => placeIn(stackBelow(here, depth));

export function placeOfError(error: unknown): Place | undefined {
  const stack = (error as Error | undefined)?.stack;
  if (typeof stack !== "string") return undefined;
  if (!mapped.has(stack)) mapped.set(stack, placeInText(stack));
  return mapped.get(stack);
}

function placeInText(stack: string): Place | undefined {
  for (const [, name, line, column] of stack.matchAll(/^\s+at (?:async )?(?:[^(\n]* \()?(.+):(\d+):(\d+)\)?$/gm)) {
    const path = name?.startsWith("file:") ? fileURLToPath(name) : name;
    if (isUsers(path)) {
      return { file: relative(".", path).replaceAll(sep, "/"), line: Number(line), column: Number(column) };
    }
  }
  return undefined;
}

const sources = new Map<string, string[]>();

/** Forgets the files, which a runner in watch mode may have reloaded since the last search. */
export function forgetSources(): void {
  mapped.clear();
  sources.clear();
}

/** A file's lines. Code that came from no file has none. */
export function linesOf(file: string): string[] {
  if (!sources.has(file)) {
    try {
      sources.set(file, new TextDecoder().decode(readFileSync(file)).split(/\r\n?|\n/));
    } catch {
      sources.set(file, []);
    }
  }
  return sources.get(file) as string[];
}

export const sourceLine = (place?: { file: string; line: number }) =>
  withoutPasswords((place && linesOf(place.file)[place.line - 1]) ?? "");

/** Puts the place before a message. */
export const placed = (place: Place | undefined, message: string) =>
  place ? `${place.file}:${place.line}:${place.column}: ${message}` : message;
