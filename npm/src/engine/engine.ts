// The Go engine. internal/session/nodeloop says what each export does, and npm/engine/main.go how it is exported.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hrtime } from "node:process";
import type { Place } from "../text/places.ts";
import { instantiate } from "./instantiate.ts";

interface Exports {
  memory: WebAssembly.Memory;
  reserve(size: number): void;
  address(): number;
  size(): number;

  option(value: number): void;
  start(): void;
  next(): number;
  result(): void;
  trace(): void;
  close(): void;
  text(): number;
  place(file: number, line: number, column: number, imported: boolean): number;

  now(): number;
  readClock(): number;
  epoch(): number;
  uptime(): number;
  checked(): void;
  random(): number;
  pick(options: number): number;
  picked(text: number): void;
  returned(): void;
  outcome(text: number, printed: boolean): void;
  fail(check: boolean, prefix: number, text: number, error: number): void;
  invariant(message: number): void;
  broken(invariant: number): void;
  checkFailed(flow: number, place: number, text: number, error: number): number;
  excuseCheck(check: number): void;
  abandonCheck(check: number): void;
  checkBegins(place: number): void;
  checkNeverRan(place: number): void;
  print(text: number): void;

  service(name: number, within: number, ordered: boolean, fails: number): number;
  call(service: number, name: number, args: number): number;
  settle(job: number, threw: boolean, text: number): void;
  server(name: number, protocol: number, within: number, fails: number): number;
  statement(server: number, verb: number, text: number): number;
  touch(job: number, path: number, writes: boolean): void;
  block(job: number, on: number): void;
  idle(job: number): void;
  transaction(job: number, began: number): void;
  handsOut(): number;
  branch(job: number, number: number, name: number): void;
  waitForCaller(job: number): void;
  lost(): void;
  sleep(ms: number): number;
  timer(kind: number, ms: number): number;
  refresh(job: number): void;
  clear(job: number): void;
  hold(job: number, held: boolean): void;

  at(flow: number, place: number): void;
  serve(): number;
  enter(name: number): number;
  wait(madeAt: number): void;
  proceed(): void;
  leave(): void;
}

export const Order = { over: 0, begin: 1, fire: 2, reply: 3, lose: 4, finish: 5, clean: 6 } as const;
export const Begin = { traced: 1, compared: 2 } as const;
export const Cleaning = { timeOutDrivers: 0, dropConnections: 1, closeRun: 2 } as const;
export const Ending = { ended: 0, failed: 1, deadlocked: 2 } as const;

let loaded: Exports | undefined;

/** The engine was started when it was built. */
function load(): Exports {
  const wasm = readFileSync(join(__dirname, "engine.wasm"));
  return instantiate(wasm, realNanos, () => {
    loaded = undefined;
  }) as unknown as Exports;
}

const realNanos = hrtime.bigint;

/** All but replay are set by name, in nodeloop's Options.Set. */
export interface EngineOptions {
  readonly replay: string | undefined;
  readonly [name: string]: string | number | boolean | Date | undefined;
}

/** One search in the engine, which holds only one at a time. */
export class Engine {
  readonly go: Exports;
  /** The files that the engine has heard of. The first is the one that called explore. */
  readonly files: Set<string>;
  private readonly file: string;
  private readonly texts = new Map([["", 0]]);
  private readonly places = new Map<string, number>();

  constructor({ replay = "", ...options }: EngineOptions, file: string) {
    this.file = file;
    this.files = new Set([file]);
    this.go = loaded ??= load();
    for (const [name, value] of Object.entries(options)) {
      if (value === undefined) continue;
      this.write(name);
      this.go.option(Number(value));
    }
    this.write(replay);
    this.go.start();
  }

  /** The number that stands for a text. */
  text(text: string): number {
    let number = this.texts.get(text);
    if (number === undefined) {
      this.write(text);
      number = this.go.text();
      this.texts.set(text, number);
    }
    return number;
  }

  /** The number that stands for a place, or 0 for none. */
  place(place: Place | undefined): number {
    if (!place) return 0;
    const { file, line, column } = place;
    const key = `${file}:${line}:${column}`;
    if (!this.places.has(key)) {
      this.places.set(key, this.go.place(this.text(file), line, column, file !== this.file));
      this.files.add(file);
    }
    return this.places.get(key) as number;
  }

  private write(text: string): void {
    this.go.reserve(Buffer.byteLength(text));
    this.buffer().write(text);
  }

  /** Calls an export that answers with a text. */
  read(name: "result" | "trace" | "lost"): string {
    this.go[name]();
    return this.buffer().toString();
  }

  close(): void {
    if (loaded === this.go) this.go.close();
  }

  private buffer(): Buffer {
    const [at, size] = [this.go.address() >>> 0, this.go.size()];
    return Buffer.from(this.go.memory.buffer, at, size);
  }
}
