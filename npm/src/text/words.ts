// Values and errors as text.

import { inspect, stripVTControlCharacters, types } from "node:util";
import { handles } from "../../../internal/sharedjs/handouts.ts";

export const clip = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Masks the passwords in a text's URLs. */
export const withoutPasswords = (text: string) => text.replace(/(:\/\/[^\s:/@]*:)[^\s/]+@/g, "$1***@");

export const isError = (value: unknown): value is Error => types.isNativeError(value) || value instanceof Error;

/** Words a value briefly. It runs none of the program's code, so that tracing cannot change a run. */
export function show(value: unknown): string {
  if (handles.has(value as object)) return `[${Object.getPrototypeOf(value)?.constructor?.name ?? "Object"}]`;
  if (isError(value)) return clip(describeError(value), 200);
  const brief = { depth: 2, maxArrayLength: 12, breakLength: Infinity, compact: true, customInspect: false };
  return clip(inspect(value, brief), 200);
}

export const messageOf = (error: Error) => clip(stripVTControlCharacters(String(error.message)).trimEnd(), 2000);

export function describeError(error: unknown): string {
  if (!isError(error)) return show(error);
  const message = messageOf(error);
  return message ? `${error.name}: ${message}` : String(error.name);
}

/** Says whether an error is a failed check of node:assert, Chai, Vitest or Jest. */
export const isCheck = (error: unknown) =>
  isError(error) && (error.name === "AssertionError" || Object.hasOwn(error, "matcherResult"));

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

/** What JSON would blur, such as a Set or NaN, goes in as its printed form, so that outcomes stay apart. */
export function outcomeAsJSON(outcome: unknown): string {
  const whole = { depth: 100, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true };
  return JSON.stringify(outcome ?? null, (_, value) => (isFaithful(value) ? value : inspect(value, whole))) ?? "null";
}

function isFaithful(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value === "object") return /^\[object (Object|Array|Null)\]$/.test(Object.prototype.toString.call(value));
  return typeof value === "string" || typeof value === "boolean" || value === undefined;
}
