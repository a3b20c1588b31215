import { h, prose } from "../dom.ts";
import { openDialog } from "./dialog.ts";
import { iconButton } from "./icons.ts";

const meanings = {
  remote:
    "`remote({ … })` makes a stand-in for something far away, such as a database. A call of it has to travel there, " +
    "and its reply has to travel back. Other code may run in between, and that is where races come from.",
  Task: "A `function*` that stands for a thread. At each `yield`, another task may go on. Async code needs none.",
  Turn:
    "One stretch of work that nothing can interrupt: a call arrives, a reply or a timer is handled, or a task runs " +
    "up to its next `yield`. Each column of the timeline is a turn.",
  Schedule:
    "One order of all the turns. Run uses a single schedule: round-robin, in which whatever has waited longest goes " +
    "next, or a random one. Find bugs tries one schedule after another.",
  Seed:
    "The number that fixes `random()` and the random schedule, so that a run can be repeated. A search covers as many " +
    "seeds as you tell it to.",
  Outcome: "What a run printed, or what its `outcome()` gave. If schedules give different outcomes, the order matters.",
  Preemption: "A switch away from a task that could have gone on. A failure with fewer of them is easier to follow.",
  "Early timers": "Lets a timer fire although tasks are ready, as happens on a machine that stalls them.",
  DPOR:
    "Dynamic partial-order reduction. Two turns that touch nothing in common give the same result in either order, " +
    "so the search tries only one. A search that cannot finish turns to it by itself; this begins with it.",
};

type Term = keyof typeof meanings;

export function openGlossary(term?: Term): void {
  const entries = Object.entries(meanings).map(([word, meaning]) =>
    h("div", { "aria-current": word === term && "true" }, h("dt", {}, word), h("dd", {}, ...prose(meaning))),
  );
  const dialog = openDialog("Glossary", "glossary", h("dl", { tabindex: 0 }, ...entries));
  dialog.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
}

/** A control, with a button beside it that explains its word. A phone shows no tooltips. */
export function explained(term: Term, ...control: HTMLElement[]): HTMLElement {
  const button = iconButton("question", "", {
    class: "quiet explain",
    "aria-label": "What does this mean?",
    title: meanings[term].replaceAll("`", ""),
    onclick: () => openGlossary(term),
  });
  return h("div", { class: "explained" }, ...control, button);
}
