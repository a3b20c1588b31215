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

/** The two steps of a challenge: break the program by picking turns, then fix it so that its judge accepts it. */
export function challengeBanner({ store, searcher, workspace }: App): HTMLElement {
  const banner = h("section", { class: "challenge", "aria-label": "Challenge", "aria-live": "polite" });
  let started = 0;

  store.watch(["result", "search", "opened"], (state) => {
    const challenge = challenges.find(({ name }) => name === state.example);
    banner.hidden = !challenge;
    if (!challenge) return;
    const untouched = state.source === challenge.source;
    if (untouched && state.steered && state.result?.verdict !== "ok" && !state.stale)
      earn(challenge.name, { broken: true });
    if (state.search?.judgement?.accepted) earn(challenge.name, { fixed: true });
    refill(banner, content(challenge, state));
    // A fresh challenge waits at its first turn, unless a link names another.
    if (state.result && started !== state.opened) {
      started = state.opened;
      if (untouched && !state.replay && !state.selected) queueMicrotask(() => store.seek(0));
    }
  });
  return banner;

  function content(challenge: Example, state: State): Child[] {
    const judgement = state.search?.judgement;
    const solved = judgement?.accepted;
    const { broken, fixed } = progressOf(challenge.name);
    const place = challenges.indexOf(challenge);
    const next = challenges[place + 1];
    const fixing = broken || state.source !== challenge.source;
    const button = (label: string, onclick: () => void) =>
      h("button", { type: "button", class: "small primary", "data-key": "next", onclick }, label);
    const step = (label: string, done: boolean | undefined, current: boolean) =>
      h("li", { class: done ? "done" : "", "aria-current": current && "step" }, done && icon("check"), label);
    let advice = "Choose who takes each turn, under the timeline, until the program fails.";
    if (solved) advice = `${next ? "Solved." : "Solved, and that was the last challenge."} ${judgement.reason}`;
    else if (state.search?.report.failure)
      advice = "The search can break it. Step through its schedule, then change the code.";
    else if (judgement) advice = judgement.reason.replace(/:?\n.*/s, ".");
    else if (fixing)
      advice = `${broken ? "You broke it: Play shows how. Now change" : "Change"} the code so that no schedule can fail.`;
    return [
      h("h2", {}, icon("flag"), `Challenge ${place + 1} of ${challenges.length}`),
      h("ol", {}, step("Break it", broken, !fixing), step("Fix it", fixed, fixing && !solved)),
      h("p", {}, advice),
      solved
        ? next && button("Next challenge", () => workspace.openExample(next))
        : fixing && button("Check my fix", () => void searcher.judge(challenge.name)),
    ];
  }
}
