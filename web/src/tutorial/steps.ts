// The tutorial: a race is found, read and mended. Every step can be done by taps alone.

import type { App } from "../app.ts";
import { toDocument } from "../documents/document.ts";
import type { State } from "../store.ts";

export interface Step {
  title: string;
  text: string;
  /** A selector for the part of the page that the step is about. */
  about: string;
  /** What the visitor is asked to do. The step ends once it is done, by its button or on the page. */
  task?: { label: string; perform(app: App): void; isDone(state: State): boolean };
}

const racy = `  const left = await db.count();
  if (left === 0) return;
  await db.set(left - 1);
`;
const mended = `  const taken = await db.takeOne();
  if (!taken) return;
`;

export const program = toDocument({
  file: "tickets.js",
  source: `import { assert, remote } from "hocket";

async function buy(name) {
${racy}  console.log(name, "has a ticket");
  sold++;
}

let tickets = 1;
let sold = 0;
const db = remote({
  count: () => tickets,
  set: (n) => void (tickets = n),
  takeOne: () => tickets > 0 && tickets-- > 0,
});
const user = remote({ click() {} });

async function ana() {
  await buy("Ana");
}

async function bo() { // comes a little later
  await user.click();
  await user.click();
  await buy("Bo");
}

await Promise.all([ana(), bo()]);
assert(sold === 1, "the ticket was sold twice");
`,
});

const findBugs = ({ searcher }: App) => void searcher.search();
const verdictOf = ({ search, running }: State) => search && !search.running && !running && search.report.verdict;

export const steps: Step[] = [
  {
    title: "One ticket, two buyers",
    text:
      "`buy` is ordinary async code. `remote` stands in for its database: each call travels there, and its reply " +
      "travels back. The program has just run once, and only Ana got the ticket.",
    about: ".source",
  },
  {
    title: "Turns",
    text:
      "The timeline shows that run. Each column is a turn: one call arrives, or one reply is handled. " +
      "The arrow buttons step through them, and mark the line of each.",
    about: ".run",
    task: {
      label: "Step through it",
      perform: ({ store }) => store.seek(2),
      isDone: ({ selected }) => selected,
    },
  },
  {
    title: "Schedules",
    text:
      "An order of turns is a schedule. Run tries one, as a test does, but a real network may give you any. " +
      "Find bugs tries them all, and looks for one in which the `assert` fails.",
    about: ".run",
    task: { label: "Find the bug", perform: findBugs, isDone: (state) => verdictOf(state) === "failure" },
  },
  {
    title: "The story of a race",
    text:
      "In this schedule Bo counts the tickets before Ana's `set` has arrived, so both see one left. " +
      "Choose any sentence of the story to go to its turn.",
    about: ".findings",
  },
  {
    title: "Mend it",
    text:
      "The gap is between counting and setting. `db.takeOne()` does both in one call, so nothing can come between. " +
      "Change `buy` to use it, or have that done for you.",
    about: ".source",
    task: {
      label: "Change it for me",
      perform: ({ workspace }) => workspace.edit(program.source.replace(racy, mended)),
      isDone: ({ source, stale, result }) => /await db\.takeOne\(\)/.test(source) && !stale && result?.verdict === "ok",
    },
  },
  {
    title: "Check the fix",
    text: "One good run proves nothing, as you saw. Search again. If it still fails, read the story and change the code.",
    about: ".source",
    task: { label: "Search again", perform: findBugs, isDone: (state) => verdictOf(state) === "pass" },
  },
  {
    title: "No schedule breaks it",
    text:
      "Either of them may get the ticket, but never both. Now paste code of your own, with a `remote` for what it talks to and an " +
      "`assert` for what must hold. Or open Examples, which has more races, and challenges to solve.",
    about: ".status",
  },
];
