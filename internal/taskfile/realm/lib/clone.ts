// structuredClone. The package @ungap/structured-clone fills holes, and parts views that share a buffer.
import { inspect, isProxy } from "host";
import { DOMException, hide } from "./errors";

const errors = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const refused = ["Promise", "WeakMap", "WeakSet", "WeakRef", "Generator", "Symbol", "URL", "Request", "Response"];

const refusal = (value: unknown) => new DOMException(`${inspect(value)} could not be cloned.`, "DataCloneError");

function copy(value: unknown, seen: Map<unknown, unknown>): unknown {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(value);
  if (typeof value !== "object" || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (refused.includes(kind) || isProxy(value)) throw refusal(value);
  const made = shell(value, kind, seen);
  seen.set(value, made ?? (Array.isArray(value) ? new Array(value.length) : {}));
  const target = seen.get(value) as object;
  if (value instanceof Map) {
    for (const [key, item] of value) (made as typeof value).set(copy(key, seen), copy(item, seen));
  } else if (value instanceof Set) {
    for (const item of value) (made as typeof value).add(copy(item, seen));
  } else if (value instanceof Error) {
    hide(target, { stack: value.stack, ...("cause" in value && { cause: copy(value.cause, seen) }) });
  } else if (!made) {
    for (const key of Object.keys(value)) {
      const part = copy(Reflect.get(value, key), seen);
      Object.defineProperty(target, key, { value: part, writable: true, enumerable: true, configurable: true });
    }
  }
  return target;
}

/** Copies an object whose properties do not count, without what it holds. */
function shell(value: object, kind: string, seen: Map<unknown, unknown>): object | undefined {
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof Error) return new (errors.find(({ name }) => name === value.name) ?? Error)(value.message);
  if (ArrayBuffer.isView(value)) {
    const length = "length" in value ? value.length : value.byteLength;
    return new (Reflect.get(globalThis, kind))(copy(value.buffer, seen), value.byteOffset, length);
  }
  if (kind === "Blob" || kind === "File") return value; // they never change
  return ["Number", "String", "Boolean", "BigInt"].includes(kind) ? Object(value.valueOf()) : undefined;
}

export function structuredClone(value: unknown, options?: { transfer?: Iterable<unknown> }): unknown {
  const made = copy(value, new Map());
  for (const moved of options?.transfer ?? []) {
    if (!(moved instanceof ArrayBuffer)) throw refusal(moved);
    moved.transfer(0);
  }
  return made;
}
