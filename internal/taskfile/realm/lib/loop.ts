// What the event loop needs in JavaScript. goja runs its microtasks whenever a call from Go returns
// to an empty stack, so Go code may call back only from under a frame of JavaScript.
import { starter, work } from "host";

type Handler = ((value: unknown) => unknown) | null | undefined;

const original = Promise.prototype.then;
const framed = (handler: Handler, otherwise: Handler): Handler =>
  typeof handler === "function" ? (value) => handler(value) : otherwise;

// goja tells of no microtask that lacks a handler.
const passOn = (value: unknown): unknown => value;
const throwOn = (error: unknown): never => {
  throw error;
};

/** In a program that may have a check in a callback of `then`, gives what to call when one has run. */
let noteThen: (() => (() => void) | undefined) | undefined;

export function watchThens(note: typeof noteThen): void {
  noteThen = note;
}

const noting = (ran: () => void, handler: Handler) => (value: unknown) => {
  ran();
  return handler?.(value);
};

Object.assign(Promise.prototype, {
  // biome-ignore lint/suspicious/noThenProperty: this is the real one
  then(this: Promise<unknown>, fulfilled: Handler, rejected: Handler): Promise<unknown> {
    const ran = noteThen?.();
    if (!ran) return original.call(this, framed(fulfilled, passOn), framed(rejected, throwOn));
    return original.call(this, noting(ran, framed(fulfilled, passOn)), noting(ran, framed(rejected, throwOn)));
  },
});

export const frame = (): void => work();

const resolved = Promise.resolve();

/** See microtaskLog. */
export const marker = {
  get queue(): unknown {
    return original.call(resolved, passOn);
  },
};

/** Tells the Go side how a thenable ends. Neither function may call back. */
export function watch(value: unknown, fulfilled: Handler, rejected: Handler): void {
  original.call(Promise.resolve(value), fulfilled, rejected);
}

/** The prototype of operations, which lets them be awaited. */
export const operation = {
  // biome-ignore lint/suspicious/noThenProperty: as above
  get then() {
    // The engine calls `then` in a later microtask, when it no longer knows whose it is.
    const start = starter(this);
    return (fulfilled: Handler, rejected: Handler): Promise<unknown> => start().then(fulfilled, rejected);
  },
  catch(rejected: Handler): Promise<unknown> {
    return starter(this)().catch(rejected);
  },
  finally(settled: () => void): Promise<unknown> {
    return starter(this)().finally(settled);
  },
};
