declare module "hocket" {
  /** What may happen to the calls of a remote service, in a search. */
  export interface RemoteOptions {
    /** The reply comes within so many milliseconds of the call: no timer that is due later overtakes it. */
    within?: number;
    /** One connection: calls arrive in the order they were made, and replies in the order they were given. */
    ordered?: boolean;
    /** Up to so many calls reject with `RemoteError`: instead of arriving, or after taking effect. */
    fails?: number;
    /** For the timeline and the story. By default, the variable that it is assigned to. */
    name?: string;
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

  /** Gives the first item in a plain run, and each in a search. It takes no turn. */
  export function choose<const T>(options: readonly T[]): T;

  /** A signal that is aborted when the body that this code belongs to is cancelled. */
  export function taskSignal(): AbortSignal;
}

interface Promise<T> {
  /** A task can wait for a promise with `yield*`. */
  [Symbol.iterator](): Iterator<unknown, T, unknown>;
}
