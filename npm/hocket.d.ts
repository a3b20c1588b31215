export interface ExploreOptions<Setup = undefined> {
  /**
   * The real servers that the body may reach: `postgres://`, `mysql://`, `redis://` and `http://` addresses. Each
   * statement is then a remote call. So is each request to a server in this process, each step on a file and each
   * job of the thread pool, which need no entry.
   */
  services?: readonly (string | undefined | ServiceOptions)[] | undefined;
  /** With `services`: a real call answers within so many virtual milliseconds. 100 by default. */
  within?: number | undefined;
  /** With `services`: up to so many calls of each lose their connection, before arriving or before the reply. */
  fails?: number | undefined;
  /** The most schedules to try, apart from those that cut a failure down. With it, a sample is enough. */
  schedules?: number | undefined;
  /** The most milliseconds to search for. With it, a sample is enough. */
  budget?: number | undefined;
  /** Covers just the schedules with up to so many events out of order, early timers, delays and faults. */
  preemptions?: number | undefined;
  /** Where `Math.random()` starts from. 1 by default. */
  seed?: number | undefined;
  /** How many seeds to cover if the body draws random numbers. By default up to 100, while that is quick. */
  seeds?: number | undefined;
  /** Runs only the schedule of this token, once. The variable `HOCKET_REPLAY` runs it first. */
  replay?: string | undefined;
  /** Rejects unless every schedule was covered: with `preemptions`, every one within that bound. */
  exhaustive?: boolean | undefined;
  /** Runs before each schedule, with real timers and real I/O. The body gets its result. */
  setup?: (() => Setup | PromiseLike<Setup>) | undefined;
  /** What `Date` says when a schedule begins. Noon on 15 January 2026, UTC, by default. */
  epoch?: Date | number | undefined;
  /** The most milliseconds that a service's real I/O may take in one arrival. 4,000 by default. */
  ioTimeout?: number | undefined;
  /** Also lets a timer fire before code that an earlier timer has woken, as `--timers early` does. */
  earlyTimers?: boolean | undefined;
  /** Counts a run as endless after so many turns. */
  maxTurns?: number | undefined;
  /** Ends the search after the schedule under way, with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** An entry of `services` with its own `within` and `fails`. */
export interface ServiceOptions {
  url: string | undefined;
  within?: number | undefined;
  fails?: number | undefined;
}

/** What `hocket explore --json` prints. */
export interface Report {
  /** Only `pass` says that no schedule fails. */
  verdict: "pass" | "bounded" | "inconclusive" | "failure";
  /** The verdict in words, with what it assumes and how far the search got. */
  message: string;
  schedules: number;
  /** What the runs came to: the result of `outcome(fn)`, or else the printed text. */
  outcomes: { value: unknown; count: number; replay: string }[];
  failure?: Failure;
  /** With `bounded` or `inconclusive`: up to how many steps out of order all schedules were covered. */
  bound?: number;
}

/** The simplest failing schedule that a search found. */
export interface Failure {
  kind: "deadlock" | "assert" | "error" | "limit";
  message: string;
  replay: string;
  turns: number;
  preemptions: number;
  /** A step has a `file` only if that is not the one which called `explore`. */
  story: { turn: number; task: number; text: string; file?: string; line?: number }[];
}

/** What `explore` rejects with. Its `cause` is the error that the failing schedule threw, if any. */
export interface ExploreError extends Error {
  name: "ExploreError";
  /** It is missing if the body misbehaved, so that there is no verdict. */
  report?: Report;
}

/**
 * Runs `body` under schedule after schedule, on a virtual clock. It rejects with an {@link ExploreError} if one fails.
 * The body must make all its state anew each time, and keep real I/O behind {@link remote}.
 */
export function explore<Setup = undefined>(
  body: (setup: Setup) => unknown,
  options?: ExploreOptions<Setup>,
): Promise<Report>;

/** What may happen to the calls of a remote service. */
export interface RemoteOptions {
  /** The reply comes within so many milliseconds of the call: no timer that is due later overtakes it. */
  within?: number | undefined;
  /** One connection: calls arrive in the order they were made, and replies in the order they were given. */
  ordered?: boolean | undefined;
  /** Up to so many calls reject with `RemoteError`: instead of arriving, or after taking effect. */
  fails?: number | undefined;
  /** For the story. By default, the variable that it is assigned to. */
  name?: string | undefined;
  /** The service does real I/O of a kind that Hocket cannot see, so each arrival lasts until its promise settles. */
  io?: boolean | undefined;
  /** Nothing can come between the trips of real I/O that one call makes. `io` says so too. */
  atomic?: boolean | undefined;
}

/** A service as its callers see it: each function gives a promise. If all its methods do, it keeps its own type. */
export type Remote<S> = S extends (...args: never[]) => Promise<unknown>
  ? S
  : S extends (...args: infer A) => infer R
    ? (...args: A) => Promise<Awaited<R>>
    : S extends readonly unknown[] | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | Date
      ? S
      : S extends object
        ? { [K in keyof S]: Remote<S[K]> } & (SyncMethod<S, keyof S> extends never ? S : unknown)
        : S;

/** Those of a service's keys whose methods give no promise, but for an emitter's. */
type SyncMethod<S, K extends keyof S> = K extends EmitterMethod
  ? never
  : S[K] extends (...args: never[]) => Promise<unknown>
    ? never
    : S[K] extends (...args: never[]) => unknown
      ? K
      : never;

type EmitterMethod = symbol | "on" | "once" | "off" | "emit" | "eventNames" | `${string}istener${string}`;

/**
 * Puts an object's methods, or one function, at a distance. Each call is two events, its arrival and its
 * reply, which a search puts in every order. Data is copied both ways, and what it hands out is remote too.
 */
export function remote<S extends object>(service: S, options?: RemoteOptions): Remote<S>;

/** Makes `fetch` a remote call of `handler`, until the schedule ends. A call that is lost is a `TypeError`. */
export function mockFetch(
  handler: (request: Request) => Response | PromiseLike<Response>,
  options?: RemoteOptions,
): void;

/** Gives each item in turn, in different schedules. */
export function choose<const T>(options: readonly T[]): T;

/** Waits on the virtual clock. */
export function sleep(ms: number): Promise<void>;

/** The milliseconds since the schedule began, on the virtual clock. */
export function now(): number;

/** Fails the schedule unless `ok`, even if the code around it catches errors. */
export function assert(ok: unknown, message?: unknown): asserts ok;

/** Fails the schedule as soon as `holds()` is false after a turn. */
export function invariant(holds: () => unknown, message?: unknown): void;

/** Says what a schedule came to. `value` is called at its end, and the report tallies the results. */
export function outcome(value: () => unknown): void;
