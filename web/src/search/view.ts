import type { Failure, Judgement, Outcome } from "../api.ts";
import { type Child, fill, h, prose, refill } from "../dom.ts";
import { clip, count, plural } from "../format.ts";
import { coverageKeys, coverageOf, fade } from "../inputs.ts";
import type { PanelContext } from "../panel.ts";
import { deadlockCard } from "../state/deadlock.ts";
import type { State } from "../store.ts";
import { storyList } from "../story/view.ts";
import { placeName } from "../trace/describe.ts";
import { explained } from "../views/glossary.ts";
import { andMore, card } from "../views/parts.ts";
import "./search.css";

const budgets = [2, 10, 60, 300];
const seedCounts = [0, 1, 10, 100];
const mostBars = 300;
const introduction =
  "“Find bugs” runs the program in one order after another, and looks for a deadlock, a failed `assert` or an error. " +
  "It opens the shortest failing one in the debugger, and tallies the outcomes of the others.";

/** The search's options and progress, the story of a failure, and the histogram of outcomes. */
export function mount(root: HTMLElement, context: PanelContext): void {
  const summary = h("p", { class: "search-summary" });
  const findings = h("div", { class: "findings" });
  root.append(h("div", { class: "row search-head" }, summary, ...options(context)), findings);

  // A click needs its button to last from press to release, so progress waits meanwhile.
  let pressed = false;
  findings.addEventListener("pointerdown", () => {
    pressed = true;
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      pressed = false;
    });
  }

  context.watch(["search", "formerSearch", "cursor", "replay", ...coverageKeys], (state) => {
    const search = state.search ?? state.formerSearch;
    if (pressed && search?.running) return;
    const otherOptions = search?.coverage !== undefined && !search.running && search.coverage !== coverageOf(state);
    const old = search !== state.search || otherOptions;
    fade(findings, old);
    findings.inert = old;
    if (!search) {
      fill(summary, "Not searched yet");
      fill(findings, h("p", { class: "empty" }, ...prose(introduction)));
      return;
    }
    const { verdict, schedules, outcomes, failure } = search.report;
    if (search.judgement && !failure && !old) {
      const { accepted } = search.judgement;
      fill(summary, h("span", { class: `badge ${accepted ? "good" : "bad"}` }, accepted ? "accepted" : "refused"));
      fill(findings, judgeStory(search.judgement));
      return;
    }
    const label = old ? "outdated" : search.running ? "searching" : verdict;
    fill(
      summary,
      h("span", { class: `badge ${{ pass: "good", failure: "bad" }[label as string] ?? "warn"}` }, label),
      old
        ? `The ${otherOptions ? "options have" : "program has"} changed since this search`
        : plural(schedules, "schedule"),
    );
    const replaying = state.replay === failure?.replay;
    const aside: Child[] = [
      replaying && deadlockCard(state.trace),
      outcomes?.length ? histogram(outcomes, failure, state, context) : false,
    ];
    refill(findings, failure ? [story(failure, state, context), aside.some(Boolean) && h("div", {}, ...aside)] : aside);
  });
}

function options({ store }: PanelContext): Child[] {
  const choices = budgets.map((seconds) =>
    h("option", { value: seconds * 1000, selected: seconds * 1000 === store.state.budget }, `${seconds} s`),
  );
  const budget = h("select", { onchange: () => store.set({ budget: Number(budget.value) }) }, ...choices);
  const dpor = h("input", { type: "checkbox", onchange: () => store.set({ dpor: dpor.checked }) });
  const early = h("input", { type: "checkbox", onchange: () => store.set({ earlyTimers: early.checked }) });
  const counts = seedCounts.map((seeds) => h("option", { value: seeds }, seeds === 0 ? "auto" : count(seeds)));
  const seeds = h("select", { onchange: () => store.set({ seeds: Number(seeds.value) }) }, ...counts);
  return [
    explained("Early timers", h("label", { class: "field" }, early, "Early timers")),
    explained("DPOR", h("label", { class: "field" }, dpor, "DPOR")),
    explained("Seed", h("label", { class: "field" }, "Seeds", seeds)),
    h("label", { class: "field" }, "Budget", budget),
  ];
}

function story(failure: Failure, state: State, { runner, store }: PanelContext): HTMLElement {
  const replaying = state.replay === failure.replay;
  const { trace } = state;
  const go = (turn: number) => (replaying ? store.seek(turn) : void runner.replay(failure.replay, { cursor: turn }));
  const list = storyList(failure.story ?? [], replaying ? state : undefined, go);
  const cost = trace.isAsync
    ? `${count(failure.preemptions)} out of order or lost`
    : plural(failure.preemptions, "preemption");
  const size = `${plural(failure.turns, "turn")}, ${cost}`;
  if (failure.turns === 0) list.append(h("li", {}, h("span", { class: "entry" }, ...prose(failure.message))));
  const title =
    failure.turns === 0 ? "It fails at the top level, before any task takes a turn" : `How it fails: ${size}`;
  return card(title, list, ...race(failure));
}

function race({ race }: Failure): HTMLElement[] {
  if (!race) return [];
  const places = new Set(race.accesses.map(placeName));
  const lines = h("span", { class: "hint" }, [...places].join(" and "));
  return [h("p", { class: "race" }, `The race: ${race.text}. `, lines)];
}

/** The judge's tasks are not the page's program, so its steps lead nowhere. */
function judgeStory({ reason, story }: Judgement): HTMLElement {
  if (!story?.length) return h("p", { class: "empty" }, ...prose(reason));
  return card("How the judge's tasks break it", storyList(story));
}

function histogram(
  outcomes: Outcome[],
  failure: Failure | undefined,
  state: State,
  context: PanelContext,
): HTMLElement {
  const most = outcomes.reduce((largest, outcome) => Math.max(largest, outcome.count), 1);
  const textOf = ({ value }: Outcome) =>
    typeof value === "string" ? value.trimEnd().replaceAll("\n", " ↵ ") || "no output" : JSON.stringify(value ?? null);
  const { compare } = new Intl.Collator("en", { numeric: true });
  const bar = (text: string, times: number, replay: string) =>
    h(
      "button",
      {
        type: "button",
        class: replay === failure?.replay ? "entry failing" : "entry",
        title: clip(text, 500),
        "data-key": replay,
        "aria-current": replay === state.replay && "true",
        onclick: () => void context.runner.replay(replay, { aside: context.store.state.search?.running }),
      },
      h("code", {}, clip(text, 200)),
      h("span", { class: "meter" }, h("i", { style: `width: ${(100 * times) / most}%` })),
      h("span", { class: "number" }, count(times)),
    );
  const bars = outcomes
    .slice(0, mostBars)
    .sort((a, b) =>
      typeof a.value === "number" && typeof b.value === "number" ? a.value - b.value : compare(textOf(a), textOf(b)),
    )
    .map((outcome) => bar(textOf(outcome), outcome.count, outcome.replay));
  if (failure) bars.unshift(bar(failingOutcome(failure, state), 1, failure.replay));
  return card(
    plural(outcomes.length + (failure ? 1 : 0), "outcome"),
    h("div", { class: "histogram" }, ...bars),
    andMore(outcomes.length, mostBars),
    h(
      "p",
      { class: "hint" },
      "Choose a bar to open a schedule that ends that way. Counts are of schedules tried, not odds.",
    ),
  );
}

/** A run that fails has no outcome, so its bar has the last thing that it printed, while it is open. */
function failingOutcome(failure: Failure, { trace, replay, stale }: State): string {
  const last = replay === failure.replay && !stale ? trace.indexes("print").at(-1) : undefined;
  return last === undefined ? "✕ fails" : `✕ ${clip(trace.text.get(last), 100)}, and fails`;
}
