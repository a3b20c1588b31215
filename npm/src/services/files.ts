// Makes a call of each step on a file.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { type FileResult, type FileStep, fileBinding, interceptFiles } from "../node/files.ts";
import type { Method, Patches } from "../node/patches.ts";
import type { Touch } from "../protocols/protocol.ts";
import { capture } from "../run/context.ts";
import { describeError, show } from "../text/words.ts";
import type { Service } from "./calls.ts";
import { caller } from "./drivers.ts";
import { FileTimes } from "./file-times.ts";
import { adopt, branch } from "./lineage.ts";
import type { Searched } from "./schedule.ts";

const { O_CREAT, O_TRUNC, O_EXCL, O_APPEND } = fs.constants;

/** Gives one name to all the ways of spelling a path, also of a file that does not exist yet. */
function canonical(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    const absolute = resolve(path);
    return dirname(absolute) === absolute ? absolute : join(canonical(dirname(absolute)), basename(absolute));
  }
}

export class Files {
  private readonly searched: Searched;
  private readonly service: Service;
  /** The path of each descriptor that a schedule has opened, or null for a driver's own. */
  private readonly opened = new Map<number, string | null>();
  /** A file has got another name, so that paths no longer tell which steps conflict. */
  private aliased = false;
  private readonly times = new FileTimes();

  constructor(searched: Searched, within: number) {
    this.searched = searched;
    this.service = { id: "files", name: "files", protocol: "fs", within, fails: 0 };
  }

  install(patches: Patches): void {
    interceptFiles(
      patches,
      (step) => this.take(step),
      (step) => {
        const run = this.searched()?.run;
        return run && this.times.watch(run, step);
      },
    );
    const binding = fileBinding();
    const { searched, opened } = this;
    patches.wrap(
      binding.FileHandle.prototype,
      "close",
      (original: Method<{ fd: number }>) =>
        function () {
          opened.delete(this.fd);
          const closing = original.call(this) as Promise<void>;
          const done = searched()?.plumbing.expect("the closing of a file");
          if (done) closing.then(done, done);
          return closing;
        },
    );
    if (binding.WriteFileJob) this.splitWriteFile(patches);
  }

  /** Newer Nodes empty and fill a file in one job, though a reader can still come between the two. */
  private splitWriteFile(patches: Patches): void {
    const { searched } = this;
    const { writeFile } = fs;
    const WriteFileJob = fileBinding().WriteFileJob as new (...args: unknown[]) => object;
    // With `flush`, they take a step at a time.
    function Split(path: string, flag: number, mode: number, data: Buffer) {
      if (!searched()) return new WriteFileJob(path, flag, mode, data);
      return {
        ondone: (_: unknown) => {},
        run() {
          writeFile(path, data, { flag, mode, flush: true } as object, this.ondone);
        },
      };
    }
    patches.set(fileBinding(), "WriteFileJob", Split);
    patches.wrap(fs, "writeFile", (original) => (path, data, options, callback) => {
      if (!searched()) return original(path, data, options, callback);
      const given = typeof options === "string" ? { encoding: options } : typeof options === "object" && options;
      return original(path, data, { ...given, flush: true }, callback ?? options);
    });
    syncBuiltinESMExports();
    patches.afterRestoring(syncBuiltinESMExports);
  }

  private take(step: FileStep): boolean {
    const { searched, opened } = this;
    const schedule = searched();
    const { fd, verb } = step;
    const ofDriver =
      fd === undefined ? schedule && caller(schedule.run) === "driver" : fd <= 2 || opened.get(fd) === null;
    if (verb === "close") opened.delete(fd as number);
    if (!schedule) return false;
    const { run, plumbing, calls } = schedule;
    if (verb === "writeFile") {
      run.session.addCaveat("file", "a writeFile that a module took before the search ran as one step");
    }
    const cause = branch(run);
    const context = capture(run.scope);
    const deliver = (result: FileResult) => {
      adopt(context, cause);
      context.runInAsyncScope(result.deliver);
    };
    const perform = (done: (result: FileResult) => void) =>
      step.perform((result) => {
        const descriptor = (result.value as { fd?: number } | undefined)?.fd ?? result.value;
        if (verb === "open" && !result.error)
          opened.set(descriptor as number, ofDriver ? null : canonical(step.paths[0] as string));
        done(result);
      });
    if (ofDriver || /^(close|fsync|fdatasync)$/.test(verb)) {
      const ready = plumbing.hold(`${verb} on a file`, cause);
      perform((result) => ready(() => deliver(result)));
      return true;
    }
    const paths = fd === undefined ? step.paths.map(canonical) : [opened.get(fd) ?? undefined];
    let outcome: FileResult;
    calls.offer({
      service: this.service,
      cause,
      verb,
      describe: () => describeStep(step, paths),
      touches: () => this.touches(step, paths),
      arrive: (call) => {
        this.aliased ||= /^(link|symlink)$/.test(verb);
        if (verb === "rename") this.rename(paths[0] as string, paths[1] as string);
        const done = plumbing.expect(describeStep(step, paths));
        const keepTimes = this.times.watch(run, step);
        perform((result) => {
          outcome = result;
          if (!result.error) keepTimes?.(result.value);
          call.answer(Boolean(result.error), () => describeResult(step, result));
          done();
        });
      },
      deliver: () => deliver(outcome),
    });
    return true;
  }

  /** An open file that is moved, or moved over, can no longer be told by its path. */
  private rename(...paths: string[]): void {
    const isUnder = (path: string | null) => paths.some((root) => path === root || path?.startsWith(root + sep));
    this.aliased ||= [...this.opened.values()].some(isUnder);
  }

  private touches({ writes, verb }: FileStep, paths: (string | undefined)[]): Touch[] {
    // Making folders may make their parents too, and a temporary folder's name is not known yet.
    const vague = this.aliased || verb === "mkdir" || verb === "mkdtemp";
    return paths.map((path) => ({
      path: path === undefined || vague ? [] : path.split(sep).filter(Boolean),
      write: writes,
    }));
  }
}

function describeStep({ verb, args, fd }: FileStep, paths: (string | undefined)[]): string {
  const shown = (path: string) => (relative(".", path).startsWith("..") ? basename(path) : relative(".", path));
  const names = paths.map((path) => (path === undefined ? `file ${fd}` : shown(path))).join(" to ");
  if (verb === "write") return `write ${written(args)} to ${names}`;
  if (verb !== "open") return `${verb} ${names}`;
  const flags = args[1] as number;
  if (flags & O_EXCL) return `create ${names}`;
  return `${flags & O_TRUNC ? "open and empty" : "open"} ${names}${flags & O_APPEND && flags & O_CREAT ? " to append" : ""}`;
}

function written([, data, offset, length]: readonly unknown[]): string {
  if (!ArrayBuffer.isView(data)) return show(Array.isArray(data) ? Buffer.concat(data).toString() : data);
  return show(
    Buffer.from(data.buffer, data.byteOffset + Number(offset ?? 0), Number(length ?? data.byteLength)).toString(),
  );
}

function describeResult(step: FileStep, { error, value }: FileResult): string {
  if (error) return (error as { code?: string }).code ?? describeError(error);
  if (step.verb === "read" && !Array.isArray(step.args[1])) return written([0, step.args[1], step.args[2], value]);
  if (step.verb === "readFile") return show(String(value ?? ""));
  return /^[fl]?stat$/.test(step.verb) ? `size ${(value as Float64Array)[8]}` : "";
}
