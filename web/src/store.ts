import type { ExploreReport, Param, Policy, Program, RunResult } from "./api.ts";
import { Trace } from "./trace/trace.ts";

/** What the status line says. The first line of `text` is a sentence of its own. */
export interface Status {
  tone: "busy" | "good" | "bad" | "unsure" | "plain";
  text: string;
}

export interface Search {
  running: boolean;
  /** It skips the schedules that DPOR takes to be equivalent. */
  dpor: boolean;
  report: ExploreReport;
}

/** All that the page knows. Setting a field of `Program` reruns the program. */
export interface State extends Program {
  policy: Policy;
  /** The token of a schedule that was found, shared or picked by hand; "" leaves it to the policy. */
  replay: string;
  /** The name of the example that the document began as, or "". */
  example: string;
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
  /** The trace belongs to an earlier text, since the present one could not start. */
  stale: boolean;
  /** How many of the trace's steps have happened, from 0 to `trace.steps`. */
  cursor: number;
  /** The cursor was put where it is, and so marks its step. A run that has just ended marks none. */
  selected: boolean;
  status: Status;
  search: Search | undefined;
  /** The options of the next search. */
  budget: number;
  dpor: boolean;

  /** The share of the engine that has been downloaded, from 0 to 1. */
  loaded: number;
  /** The timeline's axis, if the visitor has chosen one for this document. */
  axis: "turns" | "time" | undefined;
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
    policy: "fifo",
    replay: "",
    example: "",
    opened: 0,
    trace: new Trace({}),
    result: undefined,
    steered: false,
    declared: [],
    running: false,
    stale: false,
    cursor: 0,
    selected: false,
    status: { tone: "busy", text: "Starting…" },
    search: undefined,
    budget: 10_000,
    dpor: false,
    loaded: 1,
    axis: undefined,
    panel: "state",
    wide: false,
    theme: "light",
  };
  private readonly watchers: Watcher[] = [];

  /** Changes fields, and at once tells those who watch any key of `patch`, changed or not. */
  set(patch: Partial<State>): void {
    this.state = { ...this.state, ...patch };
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
}

export const programKeys = ["file", "source", "seed", "params", "faults", "files"] satisfies (keyof Program)[];

/** The fields that every request starts with. */
export function programOf({ file, source, seed, params, faults, files }: Program): Program {
  return { file, source, seed, params, faults, files };
}
