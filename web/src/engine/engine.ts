import type { EngineRequest, FromWorker, ToWorker } from "./messages.ts";
import type { Bytes } from "./transport.ts";

/** The Go side writes at least once a second while a program makes progress. */
const silentSeconds = 10;
/** Starting Go is one long step, and slow on a small or busy machine. */
const startingSeconds = 60;
const silence =
  `The program made no progress for ${silentSeconds} seconds and was stopped. ` +
  "Look for a regular expression that backtracks, or a built-in call on huge data.";
const overload =
  "The program made no progress, on a machine that is very busy, and was stopped. Press Run to try again. " +
  "If it always stops here, look for a slow built-in call.";
const noStart = "The engine could not start. Reload the page.";
/** WebAssembly never gives memory back, so an engine that has grown past this is replaced. */
const retirementBytes = 512 * 2 ** 20;

const leastShare = 0.25;

/** Spins for a moment, and gives the part of it in which this thread had a core. */
function shareOfCore(): number {
  const [spinMs, longestReadingMs] = [30, 2];
  const start = performance.now();
  let now = start;
  let away = 0;
  // The count ends the loop where a browser has stopped the clock.
  for (let readings = 0; now - start < spinMs && readings < 200_000; readings++) {
    const before = now;
    now = performance.now();
    if (now - before > longestReadingMs) away += now - before;
  }
  return now > start ? 1 - away / (now - start) : 1;
}

/** One Web Worker with its watchdog. It answers one request at a time. */
export class Engine {
  private readonly worker: Worker;
  private inbox: FromWorker[] = [];
  private notify = () => {};
  private finish = () => {};
  private quietFor = 0;
  private started = false;
  /** False once the worker is gone. */
  alive = true;
  /** Settles when the worker is done with its request, whether or not anyone still reads the answer. */
  finished = Promise.resolve();

  constructor(script: string, module: WebAssembly.Module) {
    this.worker = new Worker(script);
    this.worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.receive(data);
    this.worker.onerror = () => this.receive({ type: "died", reason: noStart });
    this.send({ module });
  }

  async *request(request: EngineRequest, signal: AbortSignal): AsyncGenerator<Bytes> {
    this.inbox = [];
    this.guard();
    this.send(request, request.team?.ports);
    signal.addEventListener("abort", () => this.notify(), { once: true });
    for (;;) {
      signal.throwIfAborted();
      const message = this.inbox.shift();
      if (!message) {
        await new Promise<void>((resolve) => {
          this.notify = resolve;
        });
      } else if (message.type === "chunk") yield message.bytes;
      else if (message.type === "died") throw new Error(message.reason);
      else if (message.refusal !== undefined) throw new Error(message.refusal);
      else return;
    }
  }

  terminate(): void {
    this.alive = false;
    this.worker.terminate();
    this.finish();
  }

  private send(message: ToWorker, ports: MessagePort[] = []): void {
    this.worker.postMessage(message, ports);
  }

  private receive(message: FromWorker): void {
    this.quietFor = 0;
    this.started = true;
    this.inbox.push(message);
    if (message.type === "died" || (message.type === "done" && message.memory > retirementBytes)) this.terminate();
    else if (message.type === "done") this.finish();
    this.notify();
  }

  /**
   * Counts ticks rather than reading the clock, so that a laptop's sleep is not taken for silence. A tick counts
   * for as much of a core as the machine has to spare.
   */
  private guard(): void {
    this.quietFor = 0;
    const watchdog = setInterval(() => {
      const share = this.quietFor < 2 ? 1 : Math.max(leastShare, shareOfCore());
      this.quietFor += share;
      if (this.quietFor < (this.started ? silentSeconds : startingSeconds)) return;
      const stall = share > leastShare ? silence : overload;
      this.receive({ type: "died", reason: this.started ? stall : noStart });
    }, 1000);
    this.finished = new Promise((resolve) => {
      this.finish = () => {
        clearInterval(watchdog);
        resolve();
      };
    });
  }
}
