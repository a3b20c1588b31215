// Sees each asynchronous step on a file, whether it comes from a promise, a callback or a stream.
//
// All of those end in one object of Node's, whose functions it looks up at each call. So a reference to
// readFile that a module took before the search is no way round.

import fs from "node:fs";
import { mainGlobal } from "../run/context.ts";
import type { Method, Patches } from "./patches.ts";

/** One system call, or a few that Node makes together. */
export interface FileStep {
  readonly verb: string;
  /** What it names. A step on an open file has a descriptor instead. */
  readonly paths: readonly string[];
  readonly fd: number | undefined;
  readonly writes: boolean;
  readonly args: readonly unknown[];
  /** Does the step. `deliver` then hands its result to the caller. */
  perform(done: (result: FileResult) => void): void;
}

export interface FileResult {
  readonly error: unknown;
  readonly value: unknown;
  deliver(): void;
}

/** Gives true if it takes the step over, and so owes a `perform`. */
export type TakeStep = (step: FileStep) => boolean;

/** Is told of a synchronous step before it is made. It may give a function, which gets the result if there is no error. */
export type WatchStep = (step: Description) => ((value: unknown) => void) | undefined;

type Completion = (this: unknown, ...result: unknown[]) => void;

export interface Binding {
  kUsePromises: symbol;
  FSReqCallback: new () => { oncomplete: Completion };
  FileHandle: new () => object;
  /** Newer Nodes read or write a small file in one job. */
  ReadFileJob?: new () => object;
  WriteFileJob?: new () => object;
}

export const fileBinding = () => (mainGlobal.process as unknown as { binding(name: string): Binding }).binding("fs");

const reading = "access stat lstat fstat statfs read readBuffers readdir readdirRecursive readlink realpath";
const writing =
  "writeBuffer writeBuffers writeString writeFileUtf8 ftruncate mkdir mkdtemp rmdir unlink " +
  "chmod fchmod chown fchown lchown utimes futimes lutimes";
const withTwoPaths = "rename link symlink copyFile";
const neutral = "close fsync fdatasync";
const verbs: Record<string, string> = {
  openFileHandle: "open",
  readBuffers: "read",
  writeBuffer: "write",
  writeBuffers: "write",
  writeString: "write",
  writeFileUtf8: "writeFile",
};

const changesOnOpening = fs.constants.O_CREAT | fs.constants.O_TRUNC;

export function interceptFiles(patches: Patches, take: TakeStep, watch: WatchStep = () => undefined): void {
  const binding = fileBinding();
  const intercept = (names: string, pathCount: number, writes: (args: unknown[]) => boolean) => {
    for (const name of names.split(" ")) {
      const describe = (args: unknown[]) => ({
        verb: verbs[name] ?? name,
        paths: typeof args[0] === "number" ? [] : args.slice(0, pathCount).map(String),
        fd: typeof args[0] === "number" ? args[0] : undefined,
        writes: writes(args),
        args,
      });
      patches.wrap(binding, name, (original) => (...args) => {
        const request = args.at(-1);
        const start = () => original.apply(binding, args);
        if (request === binding.kUsePromises) return withPromise(describe(args), start, take);
        if (!(request instanceof binding.FSReqCallback)) return atOnce(describe(args), start, watch);
        return withCallback(describe(args), request, "oncomplete", start, take);
      });
    }
  };
  intercept(`${reading} ${neutral}`, 1, () => false);
  intercept(writing, 1, () => true);
  intercept(withTwoPaths, 2, () => true);
  intercept("open openFileHandle", 1, ([, flags]) => ((flags as number) & changesOnOpening) !== 0);

  for (const [verb, job] of [
    ["readFile", binding.ReadFileJob] as const,
    ["writeFile", binding.WriteFileJob] as const,
  ]) {
    if (!job) continue;
    patches.wrap(
      job.prototype,
      "run",
      (original: Method<{ ondone: Completion }>) =>
        function (...args) {
          const step = { verb, paths: [String(args[0])], fd: undefined, writes: verb === "writeFile", args };
          return withCallback(step, this, "ondone", () => original.apply(this, args), take);
        },
    );
  }
}

export type Description = Omit<FileStep, "perform">;

function atOnce(step: Description, start: () => unknown, watch: WatchStep): unknown {
  const after = watch(step);
  const value = start();
  // Node 20 puts some errors into the last argument.
  if (after && !("errno" in Object(step.args.at(-1)))) after(value);
  return value;
}

function withPromise(step: Description, start: () => unknown, take: TakeStep): unknown {
  let settle: { resolve(value: unknown): void; reject(error: unknown): void };
  const perform: FileStep["perform"] = (done) =>
    void new Promise((resolve) => resolve(start())).then(
      (value) => done({ error: undefined, value, deliver: () => settle.resolve(value) }),
      (error) => done({ error, value: undefined, deliver: () => settle.reject(error) }),
    );
  if (!take({ ...step, perform })) return start();
  return new Promise((resolve, reject) => {
    settle = { resolve, reject };
  });
}

function withCallback<Key extends string>(
  step: Description,
  request: Record<Key, Completion>,
  key: Key,
  start: () => unknown,
  take: TakeStep,
): unknown {
  const perform: FileStep["perform"] = (done) => {
    const complete = request[key];
    request[key] = (...result) => {
      // Node puts the result of every stat into the same array.
      if (step.verb.includes("stat") && result[1]) result[1] = (result[1] as Float64Array).slice();
      done({ error: result[0] ?? undefined, value: result[1], deliver: () => complete.apply(request, result) });
    };
    try {
      const refusal = start();
      if (refusal) request[key](refusal);
    } catch (error) {
      request[key](error);
    }
  };
  return take({ ...step, perform }) ? undefined : start();
}
