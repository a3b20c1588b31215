import { messageOf } from "../format.ts";
import { Engine } from "./engine.ts";
import { type Bytes, encodeBody, type Transport } from "./transport.ts";

/** Where the engine's files are; index.html says. */
export interface EngineFiles {
  wasm: string;
  worker: string;
  /** Of the wasm's file, which is compressed by gzip. */
  size: number;
}

/** A fresh engine costs about this much, so an abandoned request gets as long to end by itself. */
const graceMs = 200;

/**
 * Runs internal/playground/api in a long-lived Web Worker. Go cannot be interrupted there, so stopping a request
 * means replacing the worker; and a request that overlaps another borrows a second one.
 */
export class WasmTransport implements Transport {
  private module: Promise<WebAssembly.Module> | undefined;
  /** Whether the wasm is here. */
  loaded = false;
  private idle: Promise<Engine> | undefined;

  constructor(
    private readonly files: EngineFiles,
    private readonly onProgress: (share: number) => void,
  ) {}

  async *post(route: string, body: object, signal: AbortSignal): AsyncGenerator<Bytes> {
    const module = await this.load();
    signal.throwIfAborted();
    const waiting = this.idle;
    this.idle = undefined;
    // If this request is abandoned while it waits, its successor inherits the engine.
    const giveBack = () => waiting && this.keep(waiting);
    signal.addEventListener("abort", giveBack);
    const offered = await waiting;
    signal.removeEventListener("abort", giveBack);
    signal.throwIfAborted();

    const engine = offered?.alive ? offered : new Engine(this.files.worker, module);
    let released = false;
    const release = () => {
      if (!released) this.keep(this.recover(engine, module));
      released = true;
    };
    signal.addEventListener("abort", release);
    try {
      yield* engine.request(route, encodeBody(body), signal);
    } finally {
      release();
    }
  }

  /** Downloads and compiles the wasm, and starts an engine, once; after a failure, again. */
  load(): Promise<WebAssembly.Module> {
    this.module ??= this.download()
      .then((module) => {
        this.loaded = true;
        this.keep(Promise.resolve(new Engine(this.files.worker, module)));
        return module;
      })
      .catch((error) => {
        this.module = undefined;
        throw new Error(`The engine could not be loaded (${messageOf(error)}). Check the connection and press Run.`);
      })
      .finally(() => this.onProgress(1));
    return this.module;
  }

  private async download(): Promise<WebAssembly.Module> {
    this.onProgress(0);
    const response = await fetch(this.files.wasm, { priority: "low" });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    let received = 0;
    const meter = new TransformStream<Bytes, Bytes>({
      transform: (bytes, stream) => {
        received += bytes.length;
        this.onProgress(Math.min(0.99, received / this.files.size));
        stream.enqueue(bytes);
      },
    });
    const wasm = response.body.pipeThrough(meter).pipeThrough(new DecompressionStream("gzip"));
    return WebAssembly.compileStreaming(new Response(wasm, { headers: { "Content-Type": "application/wasm" } }));
  }

  private keep(engine: Promise<Engine>): void {
    if (this.idle) void engine.then((spare) => spare.terminate());
    else this.idle = engine;
  }

  /** Gives an engine that is free: this one if it ends its request soon, otherwise a new one. */
  private async recover(engine: Engine, module: WebAssembly.Module): Promise<Engine> {
    const patience = setTimeout(() => engine.terminate(), graceMs);
    await engine.finished;
    clearTimeout(patience);
    return engine.alive ? engine : new Engine(this.files.worker, module);
  }
}
