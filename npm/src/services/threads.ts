// Makes a call of each job on Node's thread pool: crypto, zlib, DNS, and addons such as bcrypt.
// A job touches nothing. What counts is when its result comes back.

import Module from "node:module";
import { isCryptoJob } from "../node/io.ts";
import type { Method, Patches } from "../node/patches.ts";
import { capture, mainGlobal } from "../run/context.ts";
import { isThenable } from "../text/words.ts";
import type { Service } from "./calls.ts";
import { caller } from "./drivers.ts";
import { adopt, branch } from "./lineage.ts";
import type { Schedule, Searched } from "./schedule.ts";

type Callback = (this: unknown, ...result: unknown[]) => unknown;

interface Resource {
  run?: () => unknown;
  ondone?: Callback;
  oncomplete?: Callback;
  write?: Method;
}

export class Threads {
  private readonly searched: Searched;
  private readonly service: Service;
  /** The jobs that the addon's function now running has started. */
  private addonJobs: string[] | undefined;

  constructor(searched: Searched, within: number) {
    this.searched = searched;
    this.service = { id: "threads", name: "the thread pool", protocol: "threads", within, fails: 0 };
  }

  install(patches: Patches): void {
    const { searched } = this;
    for (const wasm of new Set([WebAssembly, mainGlobal.WebAssembly])) {
      for (const name of ["compile", "instantiate"]) {
        patches.wrap(wasm, name, (original) => (...args) => {
          const schedule = searched();
          const compiling = original.apply(wasm, args) as Promise<unknown>;
          return schedule ? this.holdPromise(this.begin(schedule, "WebAssembly", true), compiling) : compiling;
        });
      }
    }
    // Jest has a Module of its own, but loads addons through Node's.
    const { _cache: loaded } = (mainGlobal.process.mainModule?.constructor ?? Module) as {
      _cache?: NodeJS.Dict<Module>;
    };
    for (const [file, addon] of Object.entries(loaded ?? {})) {
      if (!file.endsWith(".node")) continue;
      for (const [name, value] of Object.entries(addon?.exports ?? {})) {
        if (typeof value !== "function" || !/^[a-z]/.test(name)) continue;
        patches.wrap(
          addon?.exports,
          name,
          (original) =>
            (...args) =>
              this.callAddon((args) => original.apply(addon?.exports, args), args),
        );
      }
    }
  }

  /** Gives true if a new resource is a job that it has taken over. */
  claim(schedule: Schedule, type: string, resource: Resource): boolean {
    if (isCryptoJob(type)) this.claimCrypto(schedule, type.replace(/REQUEST$/, "").toLowerCase(), resource);
    else if (type === "ZLIB") this.claimZlib(resource);
    else if (/^(GETADDRINFO|GETNAMEINFO|QUERYWRAP)/.test(type))
      this.holdCallback(this.begin(schedule, "DNS look-up"), resource, "oncomplete");
    else if (this.addonJobs) this.addonJobs.push(type);
    else return false;
    return true;
  }

  /** Lets the turn last until the job is done. Gives the function to call then, with what hands its result over. */
  private begin(
    schedule: Schedule,
    name: string,
    ofDriver = caller(schedule.run) === "driver",
  ): (deliver: () => void) => void {
    const { service } = this;
    const { run, plumbing, calls } = schedule;
    const cause = branch(run);
    const context = capture(run.scope);
    const inContext = (deliver: () => void) => () => {
      adopt(context, cause, { handshake: ofDriver });
      context.runInAsyncScope(deliver);
    };
    if (ofDriver) {
      const ready = plumbing.hold(name, cause);
      return (deliver) => ready(inContext(deliver));
    }
    const done = plumbing.expect(name);
    return (deliver) => {
      const operation = { service, cause, verb: name, describe: () => name, touches: () => [] };
      calls.offer({ ...operation, arrive: (call) => call.answer(false, () => ""), deliver: inContext(deliver) });
      done();
    };
  }

  private holdCallback(finish: (deliver: () => void) => void, resource: Resource, key: "ondone" | "oncomplete"): void {
    const callback = resource[key];
    resource[key] = (...result) => finish(() => callback?.apply(resource, result));
  }

  private holdPromise(finish: (deliver: () => void) => void, promise: PromiseLike<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      promise.then(
        (value) => finish(() => resolve(value)),
        (error) => finish(() => reject(error)),
      );
    });
  }

  /** The synchronous functions make the same jobs, and only running one tells them apart. */
  private claimCrypto(schedule: Schedule, name: string, job: Resource): void {
    const start = job.run;
    if (!start) return;
    job.run = () => {
      if (job.ondone) this.holdCallback(this.begin(schedule, name), job, "ondone");
      const result = start.call(job);
      return isThenable(result) ? this.holdPromise(this.begin(schedule, name), result) : result;
    };
  }

  /** Node keeps zlib's callback to itself, so the job starts when its reply is due. */
  private claimZlib(stream: Resource): void {
    const { searched } = this;
    const { write } = stream;
    stream.write = (...args) => {
      const schedule = searched();
      const start = () => {
        schedule?.plumbing.untilCallback("zlib", stream);
        write?.apply(stream, args);
      };
      if (schedule) this.begin(schedule, "zlib")(start);
      else start();
    };
  }

  private callAddon(call: (args: unknown[]) => unknown, args: unknown[]): unknown {
    const schedule = this.searched();
    if (!schedule) return call(args);
    const callback = args.at(-1);
    let finish: ((deliver: () => void) => void) | undefined;
    const held: Callback = function (...result) {
      const hold = finish;
      finish = undefined;
      const deliver = () => (callback as Callback).apply(this, result);
      return hold ? hold(deliver) : deliver();
    };
    const jobs: string[] = [];
    this.addonJobs = jobs;
    let result: unknown;
    try {
      result = call(typeof callback === "function" ? args.with(-1, held) : args);
    } finally {
      this.addonJobs = undefined;
    }
    const [job] = jobs;
    if (job && isThenable(result)) return this.holdPromise(this.begin(schedule, job), result);
    if (job && typeof callback === "function") finish = this.begin(schedule, job);
    return result;
  }
}
