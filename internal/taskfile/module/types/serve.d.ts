declare module "hocket" {
  /** Only PostgreSQL takes an array. */
  export type SqlValue = string | number | bigint | boolean | null | undefined | Date | Uint8Array | readonly SqlValue[];

  /**
   * Gives the rows of a statement, with `args` bound to its `?` marks. It is real under `--db`.
   * Otherwise it holds a connection for `simulate.ms` (1 by default) and gives `simulate.rows` (none).
   */
  export function query<Row = Record<string, unknown>>(
    sql: string,
    args?: readonly SqlValue[],
    options?: { simulate?: { ms?: number; rows?: Row[] } },
  ): Operation<Row[]>;

  export interface Executed {
    /** How many rows were inserted, matched by an update, or deleted. */
    changes: number;
    /** The id of the new row, or null. PostgreSQL gives one only after `returning id`. */
    insertId: number | string | null;
  }

  /** Like `query`, for a statement that changes rows. Without `--db`, both figures are 1 unless `simulate` has them. */
  export function execute(
    sql: string,
    args?: readonly SqlValue[],
    options?: { simulate?: { ms?: number } & Partial<Executed> },
  ): Operation<Executed>;

  /**
   * Runs every query that `body` leads to on one connection, and commits when it returns. An error, a
   * cancel or a time-out rolls them back.
   */
  export function transaction<T>(body: Body<T> | (() => PromiseLike<T>)): Operation<T>;

  /** Gives a salted argon2id hash to store. A simulated run gives a cheap stand-in. */
  export function hashPassword(password: string): Operation<string>;

  /** Says whether `hash` was made from `password`. It may be one of argon2id or of bcrypt. */
  export function verifyPassword(password: string, hash: string): Operation<boolean>;

  /** The third argument of an application's `fetch`. */
  export interface RequestContext {
    /** The client's IP address. Behind a proxy, that is the proxy's unless `--trust-proxy` names it. */
    address: string;
    /** Has a server that stops or reloads wait for `work`, and logs its failure. */
    waitUntil(work: PromiseLike<unknown>): void;
    passThroughOnException(): void;
  }

  /** Load-tests an application: the default export that `hocket serve` takes. */
  export function loadTest(
    application: { fetch(request: globalThis.Request, ...rest: never[]): unknown },
    options: Omit<LoadTestOptions, "request"> & { request?: (i: number) => globalThis.Request | string },
  ): Operation<LoadTestResult>;

  /** A file of a form. The client chose its name and type, so trust neither. */
  export interface Upload {
    name: string;
    type: string;
    bytes: Uint8Array;
  }

  /** What `handle` receives. */
  export interface Request {
    method: string;
    path: string;
    query: Record<string, string | undefined>;
    /** By lower-case name. */
    headers: Record<string, string | undefined>;
    /** The body, decoded as UTF-8. */
    body: string;
    /** The body as it was sent. */
    bytes: Uint8Array;
    /** The fields of a form that was posted, or none. Of a repeated name, the last counts. */
    form: Record<string, string | Upload | undefined>;
    /** The client's IP address. Behind a proxy, that is the proxy's unless `--trust-proxy` names it. */
    address: string;
    /** It is `https` if a trusted proxy says so. */
    scheme: "http" | "https";
  }

  /** What `handle` gives: the body, or the parts of an answer. The status is 200 by default. */
  export type Response =
    | string
    | { status?: number; headers?: Record<string, string | number | string[]>; body?: string | Uint8Array };
}
