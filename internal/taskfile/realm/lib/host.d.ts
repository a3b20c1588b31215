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
  /** Fails the run with an error that nothing can catch any more. */
  export function uncaught(error: unknown): void;
  /** Does what the Go side wants done in this turn. */
  export function work(): void;
  /** Gives a function that starts the operation, for whoever is running now. */
  export function starter(operation: unknown): () => Promise<unknown>;
}
