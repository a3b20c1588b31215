// What every judge uses. A judge imports the exports of a fix, and runs them in tasks of its own.
import { assert, type Body, join, outcome, type Routine, task } from "hocket";

export function needs(fix: object, ...names: string[]): void {
  for (const name of names) assert(name in fix, `the fix has to export ${name}, as the challenge does`);
}

/** Runs tasks side by side under these names, and then the last checks, which get their results. */
export function trial<T>(bodies: Record<string, Body<T>>, finish: (results: T[]) => unknown = () => {}): void {
  let ended = false;
  const tasks = Object.entries(bodies).map(([name, body]) => task(body, { name }));
  function* judge(): Routine {
    const results: T[] = [];
    for (const each of tasks) results.push(yield* join(each));
    const rest = finish(results);
    if (rest) yield rest;
    ended = true;
  }
  task(judge, { name: "the judge" });
  outcome(() => assert(ended, "the judge's tasks did not get to their end"));
}
