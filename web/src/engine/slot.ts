import { Engine } from "./engine.ts";
import type { EngineRequest } from "./messages.ts";
import type { Bytes } from "./transport.ts";

/** A fresh engine costs about this much, so an abandoned request gets as long to end by itself. */
const graceMs = 200;

/**
 * Keeps a long-lived engine. Go cannot be interrupted in a Web Worker, so stopping a request means replacing the
 * worker; and a request that overlaps another borrows a second one.
 */
export class EngineSlot {
  private idle: Promise<Engine> | undefined;

  constructor(
    private readonly script: string,
    private readonly module: WebAssembly.Module,
  ) {}

  /** Starts an engine ahead of the first request. */
  warm(): void {
    this.idle ??= Promise.resolve(this.start());
  }

  /** Ends the engine, if it is idle, and so frees its memory. */
  release(): void {
    void this.idle?.then((engine) => engine.terminate());
    this.idle = undefined;
  }

  async *post(request: EngineRequest, signal: AbortSignal): AsyncGenerator<Bytes> {
    signal.throwIfAborted();
    const waiting = this.idle;
    this.idle = undefined;
    // If this request is abandoned while it waits, its successor inherits the engine.
    const giveBack = () => waiting && this.keep(waiting);
    signal.addEventListener("abort", giveBack);
    const offered = await waiting;
    signal.removeEventListener("abort", giveBack);
    signal.throwIfAborted();

    const engine = offered?.alive ? offered : this.start();
    let released = false;
    const release = () => {
      if (!released) this.keep(this.recover(engine, request));
      released = true;
    };
    signal.addEventListener("abort", release);
    try {
      yield* engine.request(request, signal);
    } finally {
      release();
    }
  }

  private start(): Engine {
    return new Engine(this.script, this.module);
  }

  private keep(engine: Promise<Engine>): void {
    if (this.idle) void engine.then((spare) => spare.terminate());
    else this.idle = engine;
  }

  /** Gives this engine if it ends its request soon. Otherwise a new one starts now or, for a helper, when asked for. */
  private async recover(engine: Engine, { team }: EngineRequest): Promise<Engine> {
    const patience = setTimeout(() => engine.terminate(), graceMs);
    await engine.finished;
    clearTimeout(patience);
    return engine.alive || team?.helping ? engine : this.start();
  }
}
