import { environment, exit, judges, mistake, write } from "host";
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

let exitHandlers: ((code: number) => unknown)[] = [];

export function runExitHandlers(): void {
  for (const handler of exitHandlers.splice(0)) handler(0);
}

/** No signal ever comes, and an error that nothing catches fails the run, whatever would handle it. */
function listen(name: string, handler: (code: number) => unknown): unknown {
  if (name !== "exit" && name !== "beforeExit") return process;
  if (!judges()) mistake(`process has an event "${name}" only in a simulated run`);
  exitHandlers.push(handler);
  return process;
}

function unlisten(_name: string, handler: unknown): unknown {
  exitHandlers = exitHandlers.filter((other) => other !== handler);
  return process;
}

function end(code: unknown, how: string): void {
  if (judges()) exit(Number(code) === 0 ? "" : `the program gave up with ${how}`);
  else mistake(`${how} ends only a simulated run; return, or throw an error to fail`);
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
  off: unlisten,
  removeListener: unlisten,
  exit: (code: unknown = 0): void => end(code, `process.exit(${code})`),
  set exitCode(code: unknown) {
    if (code) end(code, `process.exitCode = ${code}`);
  },
};
