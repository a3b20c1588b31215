import type { ExploreReport, RunResult } from "./api.ts";
import { jsonLines } from "./engine/lines.ts";
import type { Transport } from "./engine/transport.ts";
import { messageOf, plural } from "./format.ts";
import { type Runner, statusOf } from "./runner.ts";
import { programOf, type Status, type Store } from "./store.ts";

interface Line {
  progress?: ExploreReport;
  report?: ExploreReport;
  result?: RunResult;
}

const nothingYet: ExploreReport = { verdict: "inconclusive", message: "", schedules: 0, outcomes: [] };
const tones = { pass: "good", failure: "bad", inconclusive: "unsure" } as const;

/** Searches the schedules of the program in the store, and opens the failing one if there is one. */
export class Searcher {
  private controller = new AbortController();

  constructor(
    private readonly store: Store,
    private readonly transport: Transport,
    private readonly runner: Runner,
  ) {}

  async search(dpor = this.store.state.dpor): Promise<void> {
    const { store } = this;
    this.runner.stop();
    this.controller.abort();
    this.controller = new AbortController();
    const { signal } = this.controller;
    const request = { ...programOf(store.state), budget: store.state.budget, dpor };
    this.showProgress(nothingYet, dpor);
    store.set({ panel: "search" });
    try {
      for await (const { progress, report, result } of jsonLines<Line>(
        this.transport.post("explore", request, signal),
      )) {
        signal.throwIfAborted();
        if (progress) this.showProgress(progress, dpor);
        if (report) this.finish(report, dpor);
        if (result) store.set({ search: undefined, result, stale: true, status: statusOf(result) });
      }
      if (store.state.search?.running) throw new Error("The engine's answer broke off. Try again.");
    } catch (error) {
      if (!signal.aborted) store.set({ search: undefined, status: { tone: "bad", text: messageOf(error) } });
    }
  }

  /** Ends the search, and keeps what it has found. */
  stop(): void {
    const { search } = this.store.state;
    if (!search?.running) return;
    this.controller.abort();
    const { report, dpor } = search;
    const message = `Stopped after ${plural(report.schedules, "schedule")}. No bug so far, but others are untried.`;
    this.finish(report.failure ? report : { ...report, verdict: "inconclusive", message }, dpor);
  }

  /** Drops a search whose program has changed. */
  forget(): void {
    this.controller.abort();
    if (this.store.state.search) this.store.set({ search: undefined });
  }

  private showProgress(report: ExploreReport, dpor: boolean): void {
    const status: Status = { tone: "busy", text: `Searching… ${plural(report.schedules, "schedule")} tried` };
    this.store.set({ search: { running: true, dpor, report }, status });
  }

  private finish(report: ExploreReport, dpor: boolean): void {
    const status: Status = { tone: tones[report.verdict], text: verdictOf(report) };
    if (report.failure) void this.runner.replay(report.failure.replay, { status });
    this.store.set({ search: { running: false, dpor, report }, status });
  }
}

function verdictOf({ message, failure, outcomes }: ExploreReport): string {
  // A deadlock's details are drawn in the panel.
  if (failure) return failure.kind === "deadlock" ? message : `${failure.message}\n${message}`;
  if (!outcomes || outcomes.length < 2) return message;
  // A race that no `assert` looks for shows only in the outcomes.
  const advice = "if one of the outcomes is wrong, add an `assert` against it, and the search will explain it";
  return `${message.replace(/$/m, `, with ${plural(outcomes.length, "different outcome")}`)}\n${advice}`;
}
