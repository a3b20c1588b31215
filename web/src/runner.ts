import type { Param, RunRequest, RunResult, Steer } from "./api.ts";
import type { Transport } from "./engine/transport.ts";
import { count, messageOf, plural } from "./format.ts";
import { programOf, type RunInputs, runInputsOf } from "./inputs.ts";
import type { State, Status, Store } from "./store.ts";
import { TraceReader } from "./trace/reader.ts";
import { Trace } from "./trace/trace.ts";

export interface RunOptions {
  steer?: Steer;
  /** Where the cursor ends up; by default, at the end. */
  cursor?: number;
  /** Leaves the status line to a search, unless the run cannot be made. */
  aside?: boolean;
}

/** A shorter run replaces the last one in a single stroke; a longer one is shown as it grows. */
const progressMs = 250;

/** Runs the program in the store, and puts its trace there. A new run replaces the one under way. */
export class Runner {
  private controller = new AbortController();
  private planned = 0;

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
    const inputs = runInputsOf(store.state);
    const reader = new TraceReader();
    store.set({ running: true });
    const progress = setInterval(() => signal.aborted || this.showProgress(reader.trace, inputs, options), progressMs);
    try {
      await reader.read(this.transport.post("run", request, signal), true);
      signal.throwIfAborted();
      if (!reader.result) throw new Error("The engine's answer broke off. Press Run to try again.");
      store.set({ ...this.finished(reader.trace, reader.result, inputs, options), running: false });
      return reader.result;
    } catch (error) {
      if (!signal.aborted) {
        const status: Status = { tone: "bad", text: messageOf(error), inputs };
        store.set({ ...shown(reader.trace ?? new Trace({}), inputs), status, running: false });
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
  steer(task: number, fault = false): Promise<RunResult | undefined> {
    return this.redo({ turn: this.store.state.cursor + 1, task, fault });
  }

  /** Has one turn go another way, and keeps the turns before it. */
  redo(steer: Steer): Promise<RunResult | undefined> {
    this.store.set({ replay: this.store.state.result?.replay ?? "" });
    return this.run({ steer, cursor: steer.turn });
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

  private showProgress(trace: Trace | undefined, inputs: RunInputs, { aside }: RunOptions): void {
    const text = trace?.turns ? `Running… ${plural(trace.turns, "turn")}` : "Running…";
    this.store.set({ ...(trace && shown(trace, inputs)), ...(!aside && { status: { tone: "busy", text } }) });
  }

  private finished(
    trace: Trace | undefined,
    result: RunResult,
    inputs: RunInputs,
    options: RunOptions,
  ): Partial<State> {
    const failedAtOnce = result.verdict === "error" && trace?.turns === 0 && trace.indexes("print").length === 0;
    if (!trace || failedAtOnce) return this.unstarted(result, inputs);
    const cut = result.truncated ? `\nThe timeline shows the first ${count(trace.turns)} turns.` : "";
    const unpicked = options.steer && options.steer.turn < result.turns ? "with the later turns round-robin: " : "";
    const { tone, text } = statusOf(result);
    const token = result.replay ?? "";
    const tokens = options.steer ? [token] : [...inputs.tokens, ...(token ? [token] : [])];
    return {
      ...shown(trace, { ...inputs, tokens }),
      result,
      declared: result.params ?? [],
      cursor: Math.min(options.cursor ?? trace.steps, trace.steps),
      selected: options.cursor !== undefined,
      ...(!options.aside && { status: { tone, text: unpicked + text + cut, inputs } }),
      ...(options.steer && { steered: true, replay: token }),
    };
  }

  /** Half-typed code should not wipe the timeline: the last one stays, faded, unless it is another file's. */
  unstarted(result: RunResult, inputs: RunInputs): Partial<State> {
    const { ran, declared, replay } = this.store.state;
    const status = { ...statusOf(result), inputs };
    // A schedule that the program no longer follows would fail every later run too.
    const misfit = replay !== "" && result.verdict === "invalid" && !result.problems?.length;
    if (misfit) status.text += "\nThat schedule is dropped. Press Run, or search again.";
    return {
      ...(!ran && { trace: new Trace({}), cursor: 0 }),
      ...(misfit && { replay: "" }),
      declared: updated(declared, result.params ?? []),
      unstarted: true,
      result,
      status,
    };
  }
}

/** A parameter's value may be what stops a run, so it keeps its control, as do those that were not reached. */
function updated(declared: Param[], reached: Param[]): Param[] {
  return [...new Map([...declared, ...reached].map((param) => [param.name, param])).values()];
}

/** The part of the state that shows `trace`, at its end. */
export function shown(trace: Trace, ran: RunInputs): Partial<State> {
  return { trace, ran, cursor: trace.steps, selected: false, result: undefined, steered: false, unstarted: false };
}

export function statusOf({ verdict, message }: Pick<RunResult, "verdict" | "message">): Status {
  return { tone: verdict === "ok" ? "good" : "bad", text: message };
}
