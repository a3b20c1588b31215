import { environment, mistake, write } from "host";
import { nextTick } from "./timers";

function output(isError: boolean) {
  return {
    isTTY: false,
    write(chunk: unknown, ...rest: unknown[]): boolean {
      const text = () => (require("./text") as typeof import("./text")).fromUTF8(chunk as Uint8Array);
      write(chunk instanceof Uint8Array ? text() : `${chunk}`, isError);
      if (typeof rest.at(-1) === "function") nextTick(rest.at(-1));
      return true;
    },
  };
}

const nanoseconds = (): number => Math.round(performance.now() * 1e6);

function hrtime([seconds, nanos] = [0, 0]): number[] {
  const passed = nanoseconds() - seconds * 1e9 - nanos;
  return [Math.floor(passed / 1e9), passed % 1e9];
}

/** No signal ever comes. A handler of the other events would change how a run ends, so it is refused. */
function listen(name: string): unknown {
  if (/^(exit|beforeExit|uncaughtException|unhandledRejection)$/.test(name)) {
    mistake(`process has no event "${name}" here; a run ends by itself, and fails on an error that nothing catches`);
  }
  return process;
}

export const process = {
  nextTick,
  env: environment(),
  argv: [] as string[],
  /** Without `node`, so that packages take the way that needs no files or sockets. */
  versions: {},
  version: "",
  platform: "hocket",
  stdout: output(false),
  stderr: output(true),
  hrtime: Object.assign(hrtime, { bigint: () => BigInt(nanoseconds()) }),
  uptime: (): number => performance.now() / 1000,
  emitWarning: (warning: unknown): void => write(`${warning instanceof Error ? "" : "Warning: "}${warning}\n`, true),
  on: listen,
  once: listen,
  off: (): unknown => process,
  removeListener: (): unknown => process,
  exit: (code = 0): void => mistake(`process.exit(${code}) cannot end a run; return, or throw an error to fail it`),
  set exitCode(code: unknown) {
    if (code) mistake(`process.exitCode was set to ${code}; throw an error to fail the run`);
  },
};
