/** What the Go side offers to these files. library.go lists the functions. */
declare module "host" {
  /** A timer of the kernel. */
  export interface Callback {
    clear(): void;
    refresh(): void;
    hold(held: boolean): void;
  }
  /** Calls `fire` in a turn of its own. A delay of `undefined` means now. */
  export function setCallback(name: string, delay: number | undefined, fire: () => void): Callback;
  export function nextTick(job: () => void): void;
  /** Gives the variables that `--env` names. */
  export function environment(): Record<string, string>;
  /** Fails the run with an error that nothing can catch any more. */
  export function uncaught(error: unknown): void;
  /** Does what the Go side wants done in this turn. */
  export function work(): void;
  /** Gives a function that starts the operation, for whoever is running now. */
  export function starter(operation: unknown): () => Promise<unknown>;

  export interface InspectOptions {
    depth?: number | null;
    breakLength?: number;
    showHidden?: boolean;
  }
  export function inspect(value: unknown, options?: InspectOptions): string;
  /** Words its arguments as console.log does. */
  export function format(...values: unknown[]): string;

  /** Gives the text in UTF-8. */
  export function encodeText(text: string): ArrayBuffer;
  /** Unless the bytes are the last, a character that they only begin is not used. "bytes" maps each to its code. */
  export function decodeText(
    bytes: Uint8Array,
    encoding: string,
    last: boolean,
  ): [text: string, used: number, valid: boolean];
}

/** Loads a file of this folder late, so that only the programs that need it pay for it. */
declare function require(file: string): unknown;

declare const performance: { now(): number };
