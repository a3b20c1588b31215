// node:events. The package events is that of an old Node, without `on`, signals or `errorMonitor`.
import { inspect } from "host";
import type { AbortSignal, EventTarget } from "../abort";
import { AbortError, checkFunction } from "../errors";
import { nextTick } from "../timers";

type Name = string | symbol;
type Listener = ((...args: unknown[]) => unknown) & { listener?: Listener };
type Emitter = typeof methods & { _events?: Record<Name, Listener[]>; _maxListeners?: number; [captures]?: boolean };

const errorMonitor = Symbol("events.errorMonitor");
const captures = Symbol("kCapture");

/** A function and not a class, since older packages write `EventEmitter.call(this)`, or never call it. */
function EventEmitter(this: Emitter, options?: { captureRejections?: boolean }): void {
  eventsOf(this);
  if (options?.captureRejections ?? statics.captureRejections) this[captures] = true;
}

function eventsOf(emitter: Emitter): Record<Name, Listener[]> {
  if (!Object.hasOwn(emitter, "_events")) emitter._events = Object.create(null);
  return emitter._events as Record<Name, Listener[]>;
}

function add(emitter: Emitter, name: Name, listener: Listener, place: "push" | "unshift"): Emitter {
  checkFunction("listener", listener);
  const events = eventsOf(emitter);
  if (events.newListener) emitter.emit("newListener", name, listener.listener ?? listener);
  events[name] ??= [];
  events[name][place](listener);
  return emitter;
}

function onlyOnce(emitter: Emitter, name: Name, listener: Listener): Listener {
  checkFunction("listener", listener);
  let fired = false;
  const wrapper = (...args: unknown[]): unknown => {
    if (fired) return;
    fired = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  return Object.assign(wrapper, { listener });
}

function unhandled(error: unknown): unknown {
  if (error instanceof Error) return error;
  const facts = { code: "ERR_UNHANDLED_ERROR", context: error };
  return Object.assign(new Error(`Unhandled error. (${inspect(error)})`), facts);
}

const methods = {
  on(name: Name, listener: Listener): unknown {
    return add(this, name, listener, "push");
  },
  prependListener(name: Name, listener: Listener): unknown {
    return add(this, name, listener, "unshift");
  },
  once(name: Name, listener: Listener): unknown {
    return this.on(name, onlyOnce(this, name, listener));
  },
  prependOnceListener(name: Name, listener: Listener): unknown {
    return this.prependListener(name, onlyOnce(this, name, listener));
  },
  removeListener(name: Name, listener: Listener): unknown {
    checkFunction("listener", listener);
    const events = eventsOf(this);
    const all = events[name] ?? [];
    const index = all.findLastIndex((added) => added === listener || added.listener === listener);
    if (index < 0) return this;
    all.splice(index, 1);
    if (all.length === 0) delete events[name];
    if (events.removeListener) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  },
  removeAllListeners(name?: Name): unknown {
    const all = () => [...this.eventNames().filter((other) => other !== "removeListener"), "removeListener"];
    for (const each of name === undefined ? all() : [name]) {
      for (const listener of this.rawListeners(each).reverse()) this.removeListener(each, listener);
    }
    return this;
  },
  emit(name: Name, ...args: unknown[]): boolean {
    const events = eventsOf(this);
    if (name === "error" && events[errorMonitor]) this.emit(errorMonitor, ...args);
    const listeners = events[name]?.slice();
    if (!listeners && name === "error") throw unhandled(args[0]);
    for (const listener of listeners ?? []) {
      const result = listener.apply(this, args);
      if (captures in this && name !== "error" && result instanceof Promise) {
        result.then(undefined, (error) => nextTick(() => this.emit("error", error)));
      }
    }
    return listeners !== undefined;
  },
  rawListeners(name: Name): Listener[] {
    return eventsOf(this)[name]?.slice() ?? [];
  },
  listeners(name: Name): Listener[] {
    return this.rawListeners(name).map((added) => added.listener ?? added);
  },
  listenerCount(name: Name, listener?: Listener): number {
    return this.listeners(name).filter((added) => !listener || added === listener).length;
  },
  eventNames(): Name[] {
    return Reflect.ownKeys(eventsOf(this));
  },
  setMaxListeners(count: number): unknown {
    return Object.assign(this, { _maxListeners: count });
  },
  getMaxListeners(): number {
    return (this as Emitter)._maxListeners ?? statics.defaultMaxListeners;
  },
};

Object.assign(EventEmitter.prototype, methods, { addListener: methods.on, off: methods.removeListener });

interface Options {
  signal?: AbortSignal;
  close?: Name[];
}

/** Listens to either kind of source, and gives the function that stops it. */
function listen(source: Emitter | EventTarget, name: Name, listener: Listener): () => void {
  if ("on" in source) {
    source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  source.addEventListener(name as string, listener);
  return () => source.removeEventListener(name as string, listener);
}

/** Also listens for what ends a wait badly: an error event, or the signal. */
function watch(source: Emitter | EventTarget, name: Name, hear: Listener, fail: Listener, signal?: AbortSignal) {
  if (signal?.aborted) throw new AbortError(signal.reason);
  const stops = [listen(source, name, hear)];
  if ("on" in source && name !== "error") stops.push(listen(source, "error", fail));
  if (signal) stops.push(listen(signal, "abort", () => fail(new AbortError(signal.reason))));
  return stops;
}

async function once(source: Emitter | EventTarget, name: Name, { signal }: Options = {}): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const end = (settle: (value: unknown) => void, value: unknown) => {
      for (const stop of stops) stop();
      settle(value);
    };
    const hear = (...args: unknown[]) => end(resolve, args);
    const stops = watch(source, name, hear, (error) => end(reject, error), signal);
  });
}

function on(source: Emitter | EventTarget, name: Name, options: Options = {}): AsyncIterableIterator<unknown> {
  type Step = IteratorResult<unknown>;
  const heard: unknown[] = [];
  const waiting: { resolve(step: Step): void; reject(error: unknown): void }[] = [];
  const errors: unknown[] = [];
  const close = async (): Promise<Step> => {
    for (const stop of stops.splice(0)) stop();
    for (const { resolve } of waiting.splice(0)) resolve({ value: undefined, done: true });
    return { value: undefined, done: true };
  };
  const hear = (...value: unknown[]) =>
    waiting.length > 0 ? waiting.shift()?.resolve({ value, done: false }) : heard.push(value);
  const fail = (error: unknown) => {
    if (waiting.length > 0) waiting.shift()?.reject(error);
    else errors.push(error);
    void close();
  };
  const stops = watch(source, name, hear, fail, options.signal);
  for (const last of options.close ?? []) stops.push(listen(source, last, close));
  return {
    next() {
      if (heard.length > 0) return Promise.resolve({ value: heard.shift(), done: false });
      if (errors.length > 0) return Promise.reject(errors.pop());
      return stops.length > 0 ? new Promise((resolve, reject) => waiting.push({ resolve, reject })) : close();
    },
    return: close,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

const statics = Object.assign(EventEmitter as object, {
  EventEmitter: EventEmitter as object,
  once,
  on,
  errorMonitor,
  captureRejections: false,
  defaultMaxListeners: 10,
  /** The number only decides when Node warns of a leak, which Hocket never does. */
  setMaxListeners(): void {},
  listenerCount: (emitter: Emitter, name: Name): number => emitter.listenerCount(name),
  getEventListeners: (emitter: Emitter, name: Name): Listener[] => emitter.listeners(name),
  addAbortListener(signal: AbortSignal, listener: Listener): Disposable {
    if (signal.aborted) void Promise.resolve().then(() => listener());
    return { [Symbol.dispose]: listen(signal, "abort", listener) };
  },
});

export default statics;
