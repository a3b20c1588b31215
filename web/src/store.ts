import type { ExploreReport, Judgement, Param, Policy, RunResult } from "./api.ts";
import type { TaskDocument } from "./documents/document.ts";
import { type Inputs, outdated, type RunInputs } from "./inputs.ts";
import { Trace } from "./trace/trace.ts";

/** What the status line says. The first line of `text` is a sentence of its own. */
export interface Status {
  tone: "busy" | "good" | "bad" | "unsure" | "plain";
  text: string;
  /** What a verdict is about. */
  inputs?: Inputs;
  /** That of a search which found no failure, as `coverageOf` gives it. */
  coverage?: string;
}

export interface Search {
  running: boolean;
  /** Set once the judge of a challenge has had its say. */
  judgement?: Judgement;
  report: ExploreReport;
  inputs: Inputs;
  /** As in `Status`. A failure holds under any options, and so does a judgement. */
  coverage?: string;
}

/** All that the page knows. Setting a field of `Inputs` reruns the program. */
export interface State extends Inputs {
  policy: Policy;
  /** The token of a schedule that was found, shared or picked by hand; "" leaves it to the policy. */
  replay: string;
  /** The name of the example that the document began as, or "". */
  example: string;
  /** The document is the source of a trace from real services. It can be neither edited nor run. */
  recorded: boolean;
  /** The names of input files that the document was run with, and that are not here. */
  lacks: string[];
  /** How the file was written. The editor has neither CR nor a byte-order mark, and saving puts them back. */
  lineEnd: "\n" | "\r\n" | "\r";
  byteOrderMark: boolean;
  /** What the browser has refused to store. */
  unkept: "draft" | "file" | undefined;
  /** The task file of `hocket play`, as it is on disk. */
  onDisk: TaskDocument | undefined;
  /** Its path, as it was given on the command line. */
  diskPath: string;
  /** Counts the documents opened, so that views can tell a new one from an edit. */
  opened: number;

  /** Grows while `running`, and is announced again each time. */
  trace: Trace;
  /** Absent while a long run streams in, after Stop, and for an opened trace file. */
  result: RunResult | undefined;
  /** The visitor picked a turn of this run by hand. */
  steered: boolean;
  /** The parameters that the program last declared. */
  declared: Param[];
  running: boolean;
  /** What `trace` was made from. */
  ran: RunInputs | undefined;
  /** The trace is not of the present inputs and schedule. The store works this out. */
  stale: boolean;
  /** The last run could not start, so `trace` is an earlier one's, and `result` is not about it. */
  unstarted: boolean;
  /** How many of the trace's steps have happened, from 0 to `trace.steps`. */
  cursor: number;
  /** In async code, the last of the trace's stops that has happened, if the cursor's turn is not over. */
  stop: number | undefined;
  /** The cursor was put where it is, and so marks its step. A run that has just ended marks none. */
  selected: boolean;
  status: Status;
  /** The search of the present inputs. When they change, it becomes the former one. */
  search: Search | undefined;
  formerSearch: Search | undefined;
  /** The options of the next search. */
  budget: number;
  dpor: boolean;
  earlyTimers: boolean;
  seeds: number;

  /** The share of the engine that has been downloaded, from 0 to 1. */
  loaded: number;
  /** The timeline's axis, if the visitor has chosen one for this document. */
  axis: "turns" | "time" | undefined;
  /** Setting it brings the stretch between two events into view on the timeline. */
  spotlight: { first: number; last: number } | undefined;
  /** The id of the panel in front. */
  panel: string;
  /** The editor and the output have given their room to the timeline and the panel. */
  wide: boolean;
  /** Canvases draw again when this changes. */
  theme: "light" | "dark";
}

interface Watcher {
  keys: (keyof State)[];
  react: (state: State) => void;
}

export class Store {
  state: Readonly<State> = {
    file: "main.ts",
    source: "",
    seed: 1,
    params: {},
    faults: [],
    files: {},
    imports: {},
    disk: "",
    policy: "fifo",
    replay: "",
    example: "",
    recorded: false,
    lacks: [],
    lineEnd: "\n",
    byteOrderMark: false,
    unkept: undefined,
    onDisk: undefined,
    diskPath: "",
    opened: 0,
    trace: new Trace({}),
    result: undefined,
    steered: false,
    declared: [],
    running: false,
    ran: undefined,
    stale: true,
    unstarted: false,
    cursor: 0,
    stop: undefined,
    selected: false,
    status: { tone: "busy", text: "Starting…" },
    search: undefined,
    formerSearch: undefined,
    budget: 10_000,
    dpor: false,
    earlyTimers: false,
    seeds: 0,
    loaded: 1,
    axis: undefined,
    spotlight: undefined,
    panel: "state",
    wide: false,
    theme: "light",
  };
  private readonly watchers: Watcher[] = [];

  /** Changes fields, and at once tells those who watch any of them, changed or not. */
  set(fields: Partial<Omit<State, "stale">>): void {
    const stale = isStale({ ...this.state, ...fields });
    const patch = stale === this.state.stale ? fields : { ...fields, stale };
    this.state = { ...this.state, ...("cursor" in patch && { stop: undefined }), ...patch };
    for (const { keys, react } of [...this.watchers]) {
      if (keys.some((key) => key in patch)) react(this.state);
    }
  }

  /** Calls `react` now, and whenever one of `keys` is set. */
  watch(keys: (keyof State)[], react: (state: State) => void): void {
    this.watchers.push({ keys, react });
    react(this.state);
  }

  /** Moves the cursor, within the trace. */
  seek(cursor: number): void {
    this.set({ cursor: Math.max(0, Math.min(this.state.trace.steps, cursor)), selected: true });
  }

  /** Moves the cursor to a microtask, or to the callback that begins a turn. */
  seekStop(wanted: number): void {
    const { trace } = this.state;
    const stop = Math.max(0, Math.min(trace.stops.length - 1, wanted));
    this.set({ cursor: trace.stepOf(trace.stops[stop] ?? 0), stop, selected: true });
  }
}

function isStale(state: State): boolean {
  const { ran, policy, replay } = state;
  return !ran || ran.policy !== policy || !ran.tokens.includes(replay) || outdated(ran, state);
}
