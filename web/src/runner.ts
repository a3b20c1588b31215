import type { RunRequest, RunResult, Steer } from "./api.ts";
import type { Transport } from "./engine/transport.ts";
import { count, messageOf, plural } from "./format.ts";
import { programOf, type State, type Status, type Store } from "./store.ts";
import { TraceReader } from "./trace/reader.ts";
import { Trace } from "./trace/trace.ts";

export interface RunOptions {
  steer?: Steer;
  /** Where the cursor ends up; by default, at the end. */
  cursor?: number;
  /** Shown in place of the run's own verdict. */
  status?: Status;
}

/** A shorter run replaces the last one in a single stroke; a longer one is shown as it grows. */
const progressMs = 250;

/** Runs the program in the store, and puts its trace there. A new run replaces the one under way. */
export class Runner {
  private controller = new AbortController();
  private planned = 0;
  /** The document of the last run that got started. */
  private startedFor = 0;

  constructor(
    private readonly store: Store,
    private readonly transport: Transport,
  ) {}

  /** Resolves to the result, unless the run was stopped, replaced or broke down. */
  async run(options: RunOptions = {}): Promise<RunResult | undefined> {
    const { store } = this;
    this.abandon();
    this.controller = new AbortController();
    const { signal } = this.controller;
    const { policy, replay } = store.state;
    const request: RunRequest = {
      ...programOf(store.state),
      policy,
      replay: replay || undefined,
      steer: options.steer,
    };
    const reader = new TraceReader();
    store.set({ running: true });
    const progress = setInterval(() => signal.aborted || this.showProgress(reader.trace), progressMs);
    try {
      await reader.read(this.transport.post("run", request, signal));
      signal.throwIfAborted();
      if (!reader.result) throw new Error("The engine's answer broke off. Press Run to try again.");
      store.set({ ...this.finished(reader.trace, reader.result, options), running: false });
      return reader.result;
    } catch (error) {
      if (!signal.aborted) {
        const status: Status = { tone: "bad", text: messageOf(error) };
        store.set({ ...shown(reader.trace ?? new Trace({})), status, running: false });
      }
      return undefined;
    } finally {
      clearInterval(progress);
    }
  }

  /** Runs after a pause, unless something else is run or stopped first. */
  runAfter(ms: number): void {
    this.abandon();
    this.store.set({ running: true });
    this.planned = setTimeout(() => void this.run(), ms);
  }

  /** Gives the turn after the cursor to `task`, and keeps the turns before it. */
  steer(task: number): Promise<RunResult | undefined> {
    const { cursor, result } = this.store.state;
    this.store.set({ replay: result?.replay ?? "" });
    return this.run({ steer: { turn: cursor + 1, task }, cursor: cursor + 1 });
  }

  /** Runs the schedule of a token. */
  replay(token: string, options: RunOptions = {}): Promise<RunResult | undefined> {
    this.store.set({ replay: token });
    return this.run(options);
  }

  stop(): void {
    if (!this.store.state.running) return;
    this.abandon();
    this.store.set({ running: false, status: { tone: "plain", text: "Stopped." } });
  }

  private abandon(): void {
    clearTimeout(this.planned);
    this.controller.abort();
  }

  private showProgress(trace: Trace | undefined): void {
    if (this.store.state.loaded < 1) return;
    const status: Status = {
      tone: "busy",
      text: trace?.turns ? `Running… ${plural(trace.turns, "turn")}` : "Running…",
    };
    this.store.set(trace ? { ...shown(trace), status } : { status });
  }

  private finished(trace: Trace | undefined, result: RunResult, options: RunOptions): Partial<State> {
    // Half-typed code should not wipe the timeline: the last one stays, faded, unless it is another file's.
    const failedAtOnce = result.verdict === "error" && trace?.turns === 0 && trace.indexes("print").length === 0;
    const { opened } = this.store.state;
    if (!trace || failedAtOnce) {
      const timeline = this.startedFor === opened ? { stale: true } : shown(new Trace({}));
      return { ...timeline, result, status: statusOf(result) };
    }
    this.startedFor = opened;
    const cut = result.truncated ? `\nThe timeline shows the first ${count(trace.turns)} turns.` : "";
    const unpicked = options.steer && options.steer.turn < result.turns ? "with the later turns round-robin: " : "";
    const status = statusOf(result);
    return {
      ...shown(trace),
      result,
      declared: result.params ?? [],
      cursor: Math.min(options.cursor ?? trace.steps, trace.steps),
      selected: options.cursor !== undefined,
      status: options.status ?? { ...status, text: unpicked + status.text + cut },
      ...(options.steer && { steered: true, replay: result.replay ?? "" }),
    };
  }
}

/** The part of the state that shows `trace`, at its end. */
export function shown(trace: Trace): Partial<State> {
  return { trace, cursor: trace.steps, selected: false, result: undefined, steered: false, stale: false };
}

export function statusOf({ verdict, message }: Pick<RunResult, "verdict" | "message">): Status {
  return { tone: verdict === "ok" ? "good" : "bad", text: message };
}
