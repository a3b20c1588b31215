declare module "hocket" {
  /** How a program ended. An `ExecFailed` error has the same properties. */
  export interface ExecResult {
    /** The exit status: 127 if there is no such program, and 128 plus the signal after one. */
    code: number;
    stdout: string;
    stderr: string;
  }

  export interface ExecOptions {
    /** What stands in for the program on the virtual clock: how long it takes, and how it ends. */
    simulate?: { ms?: number; code?: number; stdout?: string; stderr?: string };
    /** The program's standard input. By default it is empty. */
    stdin?: string;
    /** After this many milliseconds, stops the program and throws `TimeoutError`. */
    timeout?: number;
    /** With `false`, a non-zero exit status is a result and not an error. */
    check?: boolean;
    /** The folder to run in. */
    cwd?: string;
    /** Variables to add to the environment. */
    env?: Record<string, string | number>;
  }

  /**
   * Runs a program: a real one under `--real`, and otherwise what `simulate` describes. An array is
   * a program with its arguments, each taken literally; a string is a line for `/bin/sh`. Throws
   * `ExecFailed` on a non-zero exit status. Cancelling it stops the program and all that it started.
   */
  export function exec(command: string | readonly (string | number)[], options?: ExecOptions): Operation<ExecResult>;
}
