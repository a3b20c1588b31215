// A result belongs to its inputs. Whatever shows a run, a verdict, a search or a sweep keeps the
// `Inputs` that made it, and asks here whether they are still those on the page.

import type { Param, Policy, Program } from "./api.ts";

export interface Inputs extends Program {
  /** Under `hocket play`, changes whenever an imported file does. */
  disk: string;
}

/** A run's inputs, and its schedule. */
export interface RunInputs extends Inputs {
  policy: Policy;
  /** The values of `State.replay` that stand for this run. */
  tokens: string[];
}

export const inputKeys = [
  "file",
  "source",
  "seed",
  "params",
  "faults",
  "files",
  "imports",
  "disk",
] satisfies (keyof Inputs)[];

/** The fields that every request starts with. */
export function programOf({ file, source, seed, params, faults, files, imports }: Program): Program {
  return { file, source, seed, params, faults, files, imports };
}

export function inputsOf(state: Inputs): Inputs {
  return { ...programOf(state), disk: state.disk };
}

export function runInputsOf(state: Inputs & { policy: Policy; replay: string }): RunInputs {
  return { ...inputsOf(state), policy: state.policy, tokens: [state.replay] };
}

/** Whether `now` differs from `made`. A parameter that is set to its default counts as one that is not set. */
export function outdated(made: Inputs, now: Inputs & { declared: Param[] }): boolean {
  const effective = ({ params }: Inputs, name: string) =>
    params[name] ?? now.declared.find((param) => param.name === name)?.default;
  const names = Object.keys({ ...made.params, ...now.params });
  return (
    names.some((name) => effective(made, name) !== effective(now, name)) ||
    inputKeys.some((key) => key !== "params" && !same(made[key], now[key]))
  );
}

/** The options that decide which schedules a search covers, as a text to compare. */
export function coverageOf({
  dpor,
  earlyTimers,
  seeds,
}: {
  dpor: boolean;
  earlyTimers: boolean;
  seeds: number;
}): string {
  return `${dpor} ${earlyTimers} ${seeds}`;
}

export const coverageKeys = ["dpor", "earlyTimers", "seeds"] as const;

/** Compares JSON values. Long texts are not copied, since this runs at every change of the store. */
function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!(a instanceof Object && b instanceof Object)) return false;
  return Object.keys({ ...a, ...b }).every((key) => same(Reflect.get(a, key), Reflect.get(b, key)));
}

/** Fades what shows an outdated result, and tells screen readers as much. */
export function fade(element: Element, faded: boolean): void {
  element.classList.toggle("stale", faded);
  element.ariaDisabled = faded ? "true" : null;
}
