// What a task file has beside the language. `fetch`, `URL`, timers and the other globals of the web take their types
// from the "WebWorker" library that tsconfig.json names. All that is declared here merges with, or gives way to, the
// types of the DOM and of Node.

interface Console {
  /** Prints a line to standard output, or to the page's output. */
  log(...values: unknown[]): void;
  info(...values: unknown[]): void;
  debug(...values: unknown[]): void;
  dir(...values: unknown[]): void;
  table(...values: unknown[]): void;
  /** Prints a line to standard error. */
  error(...values: unknown[]): void;
  warn(...values: unknown[]): void;
}
declare var console: Console;

interface Performance {
  /** The milliseconds since the run began, as `now` gives them. */
  now(): number;
}
// @ts-ignore: without the web's types this must be Node's, and without those too it is untyped.
declare var performance: typeof globalThis extends { onmessage: unknown } ? Performance : typeof import("perf_hooks").performance;

// The module's own types name these, also in a project that has no library for them.
interface AbortSignal {}
interface EventTarget {}
interface Request {}
interface Response {}

declare namespace NodeJS {
  interface ProcessEnv {
    [name: string]: string | undefined;
  }
  interface Process {
    /** Has only the variables that `--env` names. */
    env: ProcessEnv;
    nextTick<A extends unknown[]>(callback: (...args: A) => void, ...args: A): void;
  }
  interface Immediate {
    ref(): this;
    unref(): this;
    hasRef(): boolean;
  }
  interface Timeout {
    ref(): this;
    /** Lets the run end although this timer has not fired. */
    unref(): this;
    hasRef(): boolean;
    refresh(): this;
  }
}
declare var process: NodeJS.Process;
declare function setImmediate<A extends unknown[]>(callback: (...args: A) => void, ...args: A): NodeJS.Immediate;
declare function clearImmediate(immediate: NodeJS.Immediate | undefined): void;
