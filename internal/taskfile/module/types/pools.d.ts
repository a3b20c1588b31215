declare module "hocket" {
  export interface PoolOptions {
    /** How many jobs run at once: 8 by default. */
    workers?: number;
    /** How many jobs may wait for a worker: 10,000 by default. */
    queue?: number;
    /** With a full queue, `submit` waits for room ("block", the default) or throws `PoolFull`. */
    onFull?: "block" | "reject";
    /** Cancels an attempt after this many milliseconds. If it was the last, the job fails with `TimeoutError`. */
    timeout?: number;
    /** A job that has waited this long for a worker fails with `TimeoutError`. */
    queueTimeout?: number;
    /** How often a failing job runs in all: 1 by default. */
    attempts?: number;
    /** The pause before the second attempt, which doubles for each later one. It holds no worker. */
    backoff?: number;
    /** What the timeline and a sweep call the pool. */
    name?: string;
  }

  /** Every job is counted in `submitted`, and in one of the nine fields after it. */
  export interface PoolStats {
    submitted: number;
    running: number;
    queued: number;
    /** Jobs whose submitters wait for room. */
    blocked: number;
    /** Jobs that wait out their backoff. */
    retrying: number;
    completed: number;
    failed: number;
    timedOut: number;
    cancelled: number;
    rejected: number;
    /** Attempts after a job's first. */
    retries: number;
    peakQueued: number;
  }

  export type Settled<T> = { ok: true; value: T; error?: undefined } | { ok: false; value?: undefined; error: Error };

  /** What a function gives for a task to run. */
  export type Work<T> = Routine<T> | Operation<T> | Promise<T>;

  export interface Pool {
    readonly name: string;
    /** Gives the job's task, once it runs or is queued. As with any task, an error that nobody joins fails the run. */
    submit<T>(body: Body<T>): Operation<Task<T>>;
    /** Runs a job for each item, and gives the results in order. The first failure cancels the rest. */
    map<I, T>(items: Iterable<I>, fn: (item: I, index: number) => Work<T>, options?: { settle?: false }): Operation<T[]>;
    /** Runs a job for each item, whatever fails, and gives how each one ended. */
    map<I, T>(items: Iterable<I>, fn: (item: I, index: number) => Work<T>, options: { settle: true }): Operation<Settled<T>[]>;
    /** Waits until no job is left. It never throws, and the pool stays open. */
    drain(): Operation<void>;
    /** The counts at this moment. */
    stats(): PoolStats;
  }

  /** Makes a fixed number of workers with a first-in first-out queue. */
  export function pool(options?: PoolOptions): Pool;

  export interface Resources<I> {
    readonly name: string;
    /** Waits for an item, runs `fn` with it, and gives it back however that ends. */
    with<T>(fn: (item: I) => Work<T>): Operation<T>;
  }

  /** Lends out items, such as connections, each to one task at a time. */
  export function resources<I>(items: Iterable<I>, name?: string): Resources<I>;

  export interface Load {
    /** The mean rate. The gaps are random, as between independent users. */
    perSecond: number;
    count: number;
  }

  /** Starts `fn(i)` as a task at each arrival, from 0. It returns once the last has started, not ended. */
  export function arrivals(load: Load, fn: (i: number) => Work<unknown>): Operation<void>;

  /** A row of the log that `--log` names: its columns by name, as text unless the log is JSON Lines. */
  export interface Row {
    /** Milliseconds from the log's first arrival. */
    at: number;
    /** Milliseconds of work, if the log has durations. */
    took: number;
    [column: string]: unknown;
  }

  /**
   * Starts `fn(row, i)` as a task at each arrival of the log that `--log` names. It returns once the last has
   * started, not ended. `scale: 2` gives twice the traffic in the same time.
   */
  export function workload(fn: (row: Row, i: number) => Work<unknown>, options?: { scale?: number }): Operation<void>;

  /** Records one measurement. A sweep reports `name.mean`, `name.p50`, `name.p95` and `name.p99`. */
  export function metric(name: string, value: number): void;

  export type Model = "reactor" | "proactor" | "leader-follower";

  export interface Request {
    /** In a load test with `--log`: the row that this request stands for. */
    row?: Row;
  }

  export interface LoadTestOptions extends Partial<Load>, Pick<PoolOptions, "workers" | "queue" | "timeout" | "queueTimeout" | "name"> {
    /** Describes request `i`, or gives its path. By default it is `GET /`. */
    request?: (i: number, row: Row) => Partial<Request> | string;
    /** With `--log`, whose arrivals replace `perSecond` and `count`: the multiple of its traffic. */
    scale?: number;
    /** Who reads, handles and writes: "proactor" by default, as for `hocket serve`. */
    model?: Model;
    /** The size of the connection pool behind `query`: 8 by default. */
    connections?: number;
    /** Milliseconds that a thread spends on each request beside handling it: 0 by default. */
    costs?: { read?: number; write?: number; handOff?: number };
  }

  /** Milliseconds, over the requests that were completed. */
  export interface Times {
    mean: number;
    p50: number;
    p95: number;
    p99: number;
    max: number;
  }

  export interface LoadTestResult {
    /** Completed requests a second. */
    throughput: number;
    completed: number;
    /** How many requests found the queue full. */
    rejected: number;
    timedOut: number;
    /** How many handlers threw, or answered with a status of 500 or more. */
    errors: number;
    /** The share of the workers' time that was in use, from 0 to 1. */
    utilisation: number;
    /** The backlog kept growing, so the times would be longer in a longer test. */
    unstable: boolean;
    /** From a request's arrival until a worker has it. */
    wait: Times;
    /** From a request's arrival until its answer is written. */
    response: Times;
  }

  /** Sends simulated requests to a simulated server that runs `handle`, and measures the whole test. */
  export function loadTest(handle: (request: Request) => Work<unknown> | Response, options: LoadTestOptions): Operation<LoadTestResult>;
}
