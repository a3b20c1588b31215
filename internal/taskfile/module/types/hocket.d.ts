// Types for Hocket's task files.

declare module "hocket" {
  /** Something to do. It does nothing until a task yields or awaits it: `const result = yield* op`. */
  export interface Operation<T> extends Pick<Promise<T>, "then" | "catch" | "finally"> {
    [Symbol.iterator](): Iterator<unknown, T, unknown>;
  }

  /** A generator that a task can run. Write it as the return type of a recursive `function*`. */
  // biome-ignore lint/suspicious/noExplicitAny: a plain `yield op` can give a value of any type
  export type Routine<T = void> = Generator<unknown, T, any>;

  /** What a task runs: a generator, an operation, a promise, or a function that gives one. */
  export type Body<T> = (() => Routine<T> | Operation<T> | Promise<T>) | Routine<T> | Operation<T> | Promise<T>;

  /** The result of a body. */
  export type Result<B> = B extends Body<infer T> ? T : never;

  /** A task that was started. */
  export interface Task<T = unknown> {
    /** Counts from 1, in order of creation. */
    readonly id: number;
    /** What the timeline and reports call it. */
    readonly name: string;
    /** Never set: it only carries the type of the result. */
    readonly result?: T;
  }

  export interface TaskOptions {
    /** By default the name of the function; with the id, unless this is the first task declared with it. */
    name?: string;
    /** A daemon keeps no run alive: it is dropped when every other task has ended. */
    daemon?: boolean;
  }

  /** Declares a task, at the top level. Tasks take turns in the order they were declared. */
  export function task<T>(body: Body<T>, options?: TaskOptions): Task<T>;

  /** Starts a task, which gets its first turn before the caller's next. It may outlive the caller. */
  export function spawn<T>(body: Body<T>, options?: TaskOptions): Operation<Task<T>>;

  /** Gives the id of the task that yields it. */
  export function taskId(): Operation<number>;

  /** Waits for a task's result. Throws the task's error, or `Cancelled` if it was killed. */
  export function join<T>(task: Task<T>): Operation<T>;

  /**
   * Cancels a task: it skips `catch` blocks and runs `finally` blocks. This does not wait for it.
   * Throws for an id that never existed, and does nothing to a task that has ended.
   */
  export function kill(task: Task | number): Operation<void>;

  /**
   * Ends a task at once, with no clean-up: no `finally` runs, and what it held stays held. Its timers and the children of
   * its `all`, `race` or `timeout` end with it. Joining it throws `Crashed`.
   */
  export function crash(task: Task | number): Operation<void>;

  /**
   * Says that this round of a loop achieved nothing. Waits until something that the task has read since its last `spin()`
   * differs from what it read: a shared cell, a mutex that `tryLock` found locked, or a channel of a `select` with a default.
   */
  export function spin(): Operation<void>;

  /** Waits. The virtual clock moves only when no task is ready, so even `sleep(0)` waits for that. */
  export function sleep(ms: number): Operation<void>;

  /** Occupies a core of the simulated processor for `ms`, after waiting for one. See `config`. */
  export function work(ms: number): Operation<void>;

  /** Runs the bodies side by side, and gives their results in order. The first failure cancels the rest. */
  export function all<const B extends readonly Body<unknown>[]>(bodies: B): Operation<{ -readonly [K in keyof B]: Result<B[K]> }>;

  /** Gives the result or error of the first body to end, once the others are cancelled and have cleaned up. */
  export function race<const B extends readonly Body<unknown>[]>(bodies: B): Operation<Result<B[number]>>;

  /** Gives the body's result, or cancels it after `ms`, waits for its clean-up and throws `TimeoutError`. */
  export function timeout<T>(ms: number, body: Body<T>): Operation<T>;

  /** Waits for a condition, which is checked after every turn. Another task may run before this one goes on. */
  export function until(condition: () => boolean): Operation<void>;

  /** A value whose every use ends the turn, so that other tasks can get in between. */
  export interface Shared<T> {
    readonly name: string;
    /** Gives the value. */
    get(): Operation<T>;
    /** Replaces the value. */
    set(value: T): Operation<void>;
    /** Replaces the value by `change(value)` in one step, and gives the new value. */
    update(change: (value: T) => T): Operation<T>;
    /** Reads the value without ending the turn: for `until`, `invariant` and `outcome`. */
    peek(): T;
  }

  /** Makes a shared value. The timeline shows each change. */
  export function shared<T>(value: T, name?: string): Shared<T>;

  /** A lock for one task at a time. It is not re-entrant. */
  export interface Mutex {
    readonly name: string;
    /** Waits for the mutex. Waiters are served in order of arrival. */
    lock(): Operation<void>;
    /** Takes the mutex if it is free, and gives whether it did. */
    tryLock(): Operation<boolean>;
    /** Hands the mutex on. Throws unless this task holds it. */
    unlock(): Operation<void>;
    /** Locks, runs the body and unlocks, also if the body throws or is cancelled. */
    with<T>(body: Body<T>): Operation<T>;
  }

  /** Makes an unlocked mutex. */
  export function mutex(name?: string): Mutex;

  /** A count of permits. */
  export interface Semaphore {
    readonly name: string;
    /** Waits for a permit. Waiters are served in order of arrival. */
    acquire(): Operation<void>;
    /** Adds a permit. Any task may. */
    release(): Operation<void>;
    /** Acquires, runs the body and releases, also if the body throws or is cancelled. */
    with<T>(body: Body<T>): Operation<T>;
  }

  /** Makes a semaphore with that many permits free. */
  export function semaphore(permits: number, name?: string): Semaphore;

  /** Lets the holder of a mutex wait until another task says that something has changed. */
  export interface Condition {
    readonly name: string;
    /** Unlocks the mutex, waits for a notify, and locks it again. Check your condition in a `while` around it. */
    wait(): Operation<void>;
    /** Wakes any one waiter. With none, nothing happens, and nothing is remembered. */
    notify(): Operation<void>;
    /** Wakes every waiter. */
    notifyAll(): Operation<void>;
  }

  /** Makes a condition variable on a mutex. */
  export function condition(mutex: Mutex, name?: string): Condition;

  /** Carries values between tasks, in order. */
  export interface Channel<T> {
    readonly name: string;
    /** Waits for room or a receiver. Throws `Closed` if the channel is closed, also meanwhile. */
    send(value: T): Operation<void>;
    /** Waits for a value. Gives `undefined` once the channel is closed and empty. */
    recv(): Operation<T | undefined>;
    /** Ends the sending. Values already in the channel can still be received. */
    close(): Operation<void>;
  }

  /** What a search may do to a channel's messages. A plain run has no faults. */
  export interface ChannelOptions {
    /** Up to so many messages may vanish. */
    lose?: number;
    /** Up to so many may come twice. */
    repeat?: number;
    /** Any message in the channel may come next. */
    reorder?: boolean;
  }

  /** Makes a channel that holds `capacity` values. With 0, the default, a sender waits for a receiver. */
  export function channel<T = unknown>(capacity?: number, name?: string, options?: ChannelOptions): Channel<T>;

  /** Performs exactly one of several `recv()`, `send(value)` and `sleep(ms)`, and gives its index and result. */
  export function select<const C extends readonly Operation<unknown>[]>(cases: C): Operation<{ index: number; value: Result<C[number]> }>;
  /** With a default it never waits: if no case is possible at once, it gives the index -1 and that value. */
  export function select<const C extends readonly Operation<unknown>[], D>(cases: C, options: { default: D }): Operation<{ index: number; value: Result<C[number]> | D }>;

  /** A listening socket. */
  export interface Listener {
    readonly port: number;
    /** Waits for a connection. Throws `Closed` once the listener is closed. */
    accept(): Operation<Socket>;
    /** Stops listening. */
    close(): Operation<void>;
  }

  /** One end of a connection. */
  export interface Socket {
    /** Waits for text. Gives `undefined` once the connection is closed and nothing is left. */
    read(): Operation<string | undefined>;
    /** Sends text. Throws `Closed` once the connection is closed. */
    write(text: string): Operation<void>;
    /** Closes the connection. */
    close(): Operation<void>;
  }

  /** Listens on a port: simulated, or on loopback under `--real`. Port 0 picks a free one. Throws `AddressInUse`. */
  export function listen(port: number): Operation<Listener>;

  /** Connects to a port. Throws `ConnectionRefused` if nothing listens there. */
  export function connect(port: number): Operation<Socket>;

  /** The milliseconds since the run began. */
  export function now(): number;

  /** A number from 0 up to 1, from the run's seed. `Math.random` is the same. */
  export function random(): number;

  export namespace random {
    /** An exponentially distributed number with this mean: a gap between arrivals, or a service time. */
    function exp(mean: number): number;
  }

  /** Every day from one to the other, both included, written as YYYY-MM-DD. */
  export function dates(from: string, to: string): string[];

  /** Fails the run at once unless `ok`. No `catch` can stop that. */
  export function assert(ok: unknown, message?: string): asserts ok;

  /** Fails the run as soon as `holds()` is false after a turn. */
  export function invariant(holds: () => boolean, message?: string): void;

  /** Says what a run came to, for the search to tally. It is read at the end; the default is the printed text. */
  export function outcome(read: () => unknown): void;

  /** A setting: a slider on the page, `--param name=value` on the command line, and an axis of a sweep. */
  export function param(name: string, otherwise: number, options?: { min?: number; max?: number; step?: number; choices?: readonly number[] }): number;
  export function param(name: string, otherwise: boolean): boolean;
  export function param<const S extends string>(name: string, otherwise: S, options: { choices: readonly S[] }): S;
  export function param(name: string, otherwise: string): string;

  export interface ProcessorOptions {
    /** 1 by default. */
    cores?: number;
    /** Who gets a free core. The default is "first-come", or "round-robin" if a quantum is given. */
    policy?: "first-come" | "shortest-job" | "round-robin";
    /** How long round-robin lets a task keep a core: 10 ms by default. */
    quantum?: number;
    /** The milliseconds that a core loses each time it goes from one task to another: 0 by default. */
    switchCost?: number;
    /** With "early", a search may fire the next timer although tasks are ready. The default is "idle". */
    timers?: "idle" | "early";
    /** What `Date` says when a simulated run begins: noon on 15 January 2026, UTC, by default. */
    epoch?: Date | number;
  }

  /** Describes the simulated processor that `work` runs on, and the clock. Call it at the top level. */
  export function config(options: ProcessorOptions): void;
}
