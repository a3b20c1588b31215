import { examples } from "#collected";
import type { App } from "../app.ts";
import type { Example } from "../documents/document.ts";
import { load, save } from "../documents/storage.ts";
import { type Child, h, refill } from "../dom.ts";
import type { State } from "../store.ts";
import { icon } from "./icons.ts";

interface Progress {
  broken?: boolean;
  fixed?: boolean;
}

const challenges = examples.filter((example) => example.group === "challenges");
/** This visit's progress, for where nothing can be stored. */
const earned = new Map<string, Progress>();

export function progressOf(name: string): Progress {
  return earned.get(name) ?? load<Progress>(`challenge.${name}`) ?? {};
}

function earn(name: string, step: Progress): void {
  earned.set(name, { ...progressOf(name), ...step });
  save(`challenge.${name}`, earned.get(name));
}

/** The first kind of call that the visitor's version has fewer of: a fix keeps the tasks and the checks. */
function removedCall(challenge: Example, source: string): string | undefined {
  const calls = (text: string, name: string) =>
    text.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "").split(new RegExp(`\\b${name}\\(`)).length;
  return ["task", "assert", "invariant"].find((name) => calls(source, name) < calls(challenge.source, name));
}

/** The two steps of a challenge: break the program by picking turns, then fix it so that the search passes. */
export function challengeBanner({ store, searcher, workspace }: App): HTMLElement {
  const banner = h("section", { class: "challenge", "aria-label": "Challenge", "aria-live": "polite" });
  let started = 0;

  store.watch(["result", "search", "opened"], (state) => {
    const challenge = challenges.find(({ name }) => name === state.example);
    banner.hidden = !challenge;
    if (!challenge) return;
    const untouched = state.source === challenge.source;
    // DPOR cannot see a race on a plain variable, so it is no judge.
    const passed = state.search?.report.verdict === "pass" && !state.search.running && !state.search.dpor;
    const removed = passed ? removedCall(challenge, state.source) : undefined;
    if (untouched && state.steered && state.result?.verdict !== "ok" && !state.stale)
      earn(challenge.name, { broken: true });
    if (passed && !removed) earn(challenge.name, { fixed: true });
    refill(banner, content(challenge, state, passed && !removed, removed));
    // A fresh challenge waits at its first turn, unless a link names another.
    if (state.result && started !== state.opened) {
      started = state.opened;
      if (untouched && !state.replay && !state.selected) queueMicrotask(() => store.seek(0));
    }
  });
  return banner;

  function content(challenge: Example, state: State, solved: boolean, removed: string | undefined): Child[] {
    const { broken, fixed } = progressOf(challenge.name);
    const place = challenges.indexOf(challenge);
    const next = challenges[place + 1];
    const fixing = broken || state.source !== challenge.source;
    const button = (label: string, onclick: () => void) =>
      h("button", { type: "button", class: "small primary", "data-key": "next", onclick }, label);
    const step = (label: string, done: boolean | undefined, current: boolean) =>
      h("li", { class: done ? "done" : "", "aria-current": current && "step" }, done && icon("check"), label);
    let advice = "Choose who takes each turn, under the timeline, until the program fails.";
    if (solved) advice = next ? "Solved: no schedule breaks it any more." : "Solved, and that was the last challenge.";
    else if (removed)
      advice = `That passes, but a call of ${removed}() is gone. A fix keeps every task and every check.`;
    else if (state.search?.report.failure)
      advice = "The search can break it. Step through its schedule, then change the code.";
    else if (state.search && !state.search.running && !state.search.dpor)
      advice = "The search did not cover every schedule. Give it longer, or simplify your fix.";
    else if (fixing)
      advice = `${broken ? "You broke it: Play shows how. Now change" : "Change"} the code so that no schedule can fail.`;
    return [
      h("h2", {}, icon("flag"), `Challenge ${place + 1} of ${challenges.length}`),
      h("ol", {}, step("Break it", broken, !fixing), step("Fix it", fixed, fixing && !solved)),
      h("p", {}, advice),
      solved
        ? next && button("Next challenge", () => workspace.openExample(next))
        : fixing && button("Check my fix", () => void searcher.search(false)),
    ];
  }
}
