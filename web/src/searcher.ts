import type { ExploreReport, Judgement, RunResult } from "./api.ts";
import { jsonLines } from "./engine/lines.ts";
import type { Transport } from "./engine/transport.ts";
import { messageOf, plural } from "./format.ts";
import { coverageOf, programOf, runInputsOf } from "./inputs.ts";
import type { Runner } from "./runner.ts";
import type { Search, Status, Store } from "./store.ts";

interface Line {
  progress?: ExploreReport;
  report?: ExploreReport;
  judgement?: Judgement;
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

  search(): Promise<void> {
    const { budget, dpor, earlyTimers, seeds } = this.store.state;
    return this.ask("explore", { budget, dpor, earlyTimers, seeds });
  }

  /** Hands the program to the judge of a challenge. */
  judge(challenge: string): Promise<void> {
    return this.ask("judge", { challenge });
  }

  private async ask(route: "explore" | "judge", options: object): Promise<void> {
    const { store } = this;
    this.runner.stop();
    this.controller.abort();
    this.controller = new AbortController();
    const { signal } = this.controller;
    const request = { ...programOf(store.state), ...options };
    const inputs = runInputsOf(store.state);
    const coverage = route === "explore" ? coverageOf(store.state) : undefined;
    const search: Search = { running: true, inputs, coverage, report: nothingYet };
    this.showProgress(search);
    store.set({ panel: "search" });
    try {
      for await (const { progress, report, judgement, result } of jsonLines<Line>(
        this.transport.post(route, request, signal),
      )) {
        signal.throwIfAborted();
        if (progress) this.showProgress({ ...search, report: progress });
        if (report) this.finish({ ...search, report });
        if (judgement) this.finish({ ...search, judgement, report: judgement.own ?? reportOf(judgement) });
        if (result) store.set({ ...this.runner.unstarted(result, inputs), search: undefined });
      }
      if (store.state.search?.running) throw new Error("The engine's answer broke off. Try again.");
    } catch (error) {
      if (!signal.aborted) store.set({ search: undefined, status: { tone: "bad", text: messageOf(error), inputs } });
    }
  }

  /** Ends the search, and keeps what it has found. */
  stop(): void {
    const { search } = this.store.state;
    if (!search?.running) return;
    this.controller.abort();
    const { report } = search;
    const message = `Stopped after ${plural(report.schedules, "schedule")}. No bug so far, but others are untried.`;
    this.finish(report.failure ? search : { ...search, report: { ...report, verdict: "inconclusive", message } });
  }

  /** Sets aside a search whose program has changed. */
  forget(): void {
    this.controller.abort();
    const { search } = this.store.state;
    if (search) this.store.set({ search: undefined, formerSearch: search.running ? undefined : search });
  }

  private showProgress(search: Search): void {
    const status: Status = { tone: "busy", text: `Searching… ${plural(search.report.schedules, "schedule")} tried` };
    this.store.set({ search, formerSearch: undefined, status });
  }

  private finish(search: Search): void {
    const { report, inputs } = search;
    const { stale, running, result } = this.store.state;
    if (report.failure) void this.runner.replay(report.failure.replay, { aside: true });
    // The search may have cut off the run that was due after an edit.
    else if (!running && (stale || !result)) void this.runner.run({ aside: true });
    const coverage = report.failure ? undefined : search.coverage;
    const status: Status = { tone: tones[report.verdict], text: verdictOf(report), inputs, coverage };
    this.store.set({ search: { ...search, running: false, coverage }, status });
  }
}

function reportOf({ accepted, reason }: Judgement): ExploreReport {
  return { ...nothingYet, verdict: accepted ? "pass" : "failure", message: reason };
}

function verdictOf({ message, failure, outcomes }: ExploreReport): string {
  // A deadlock's details are drawn in the panel.
  if (failure) return failure.kind === "deadlock" ? message : `${failure.message}\n${message}`;
  if (!outcomes || outcomes.length < 2) return message;
  // A race that no `assert` looks for shows only in the outcomes.
  const advice = "if one of the outcomes is wrong, add an `assert` against it, and the search will explain it";
  return `${message.replace(/$/m, `, with ${plural(outcomes.length, "different outcome")}`)}\n${advice}`;
}
