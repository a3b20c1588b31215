// The modules of Node that a task file can import. Each name is a pattern, so that @types/node wins where it is installed.

declare module "node:assert*" {
  type Message = string | Error;
  type Comparison = (actual: unknown, expected: unknown, message?: Message) => void;
  function assert(value: unknown, message?: Message): asserts value;
  namespace assert {
    function ok(value: unknown, message?: Message): asserts value;
    function fail(message?: Message): never;
    function ifError(value: unknown): asserts value is null | undefined;
    const equal: Comparison, notEqual: Comparison, strictEqual: Comparison, notStrictEqual: Comparison;
    const deepEqual: Comparison, notDeepEqual: Comparison, deepStrictEqual: Comparison, notDeepStrictEqual: Comparison;
    function match(text: string, pattern: RegExp, message?: Message): void;
    function doesNotMatch(text: string, pattern: RegExp, message?: Message): void;
    function throws(run: () => unknown, expected?: unknown, message?: Message): void;
    function doesNotThrow(run: () => unknown, expected?: unknown, message?: Message): void;
    function rejects(work: PromiseLike<unknown> | (() => unknown), expected?: unknown, message?: Message): Promise<void>;
    function doesNotReject(work: PromiseLike<unknown> | (() => unknown), expected?: unknown, message?: Message): Promise<void>;
    class AssertionError extends Error {
      actual: unknown;
      expected: unknown;
      operator: string;
    }
    const strict: typeof assert;
  }
  export = assert;
}

declare module "node:events*" {
  type Name = string | symbol;
  // biome-ignore lint/suspicious/noExplicitAny: an event carries values of any type
  type Values = any[];
  type Listener = (...values: Values) => void;
  type Source = EventEmitter | EventTarget;
  class EventEmitter {
    constructor(options?: { captureRejections?: boolean });
    emit(name: Name, ...values: unknown[]): boolean;
    on(name: Name, listener: Listener): this;
    once(name: Name, listener: Listener): this;
    off(name: Name, listener: Listener): this;
    addListener(name: Name, listener: Listener): this;
    prependListener(name: Name, listener: Listener): this;
    prependOnceListener(name: Name, listener: Listener): this;
    removeListener(name: Name, listener: Listener): this;
    removeAllListeners(name?: Name): this;
    listeners(name: Name): Listener[];
    listenerCount(name: Name, listener?: Listener): number;
    eventNames(): Name[];
    setMaxListeners(count: number): this;
    getMaxListeners(): number;
  }
  namespace EventEmitter {
    export { EventEmitter };
    export function once(source: Source, name: Name, options?: { signal?: AbortSignal }): Promise<Values>;
    export function on(source: Source, name: Name, options?: { signal?: AbortSignal }): AsyncIterableIterator<Values>;
  }
  export = EventEmitter;
}

declare module "node:timers*" {
  type Start = <A extends unknown[]>(callback: (...args: A) => void, ms?: number, ...args: A) => NodeJS.Timeout;
  type Stop = (timer: NodeJS.Timeout | number | undefined) => void;
  const setTimeout: Start, setInterval: Start, clearTimeout: Stop, clearInterval: Stop;
  const setImmediate: typeof globalThis.setImmediate, clearImmediate: typeof globalThis.clearImmediate;
}

declare module "node:timers/promises*" {
  interface TimerOptions {
    signal?: AbortSignal;
    ref?: boolean;
  }
  function setTimeout<T = void>(ms?: number, value?: T, options?: TimerOptions): Promise<T>;
  function setImmediate<T = void>(value?: T, options?: TimerOptions): Promise<T>;
  function setInterval<T = void>(ms?: number, value?: T, options?: TimerOptions): AsyncIterableIterator<T>;
  const scheduler: { wait(ms: number, options?: TimerOptions): Promise<void>; yield(): Promise<void> };
}

declare module "node:util*" {
  type Callback<T> = (error: Error | null, value: T) => void;
  function promisify<A extends unknown[], T>(run: (...args: [...A, Callback<T>]) => void): (...args: A) => Promise<T>;
  function callbackify<A extends unknown[], T>(run: (...args: A) => Promise<T>): (...args: [...A, Callback<T>]) => void;
  function inspect(value: unknown, options?: object): string;
  function format(...values: unknown[]): string;
  function inherits(child: unknown, parent: unknown): void;
  function isDeepStrictEqual(a: unknown, b: unknown): boolean;
  function deprecate<F>(run: F, message: string): F;
  const types: Record<`is${string}`, (value: unknown) => boolean>;
}
