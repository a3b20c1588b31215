// Checks of what callers pass. A misspelt option would weaken a search without a word.

import { show } from "../text/words.ts";

type Rule = readonly [wanted: string, allows: (value: unknown) => boolean];

export const whole = (least: number, most = 2 ** 31 - 1): Rule => [
  `a whole number from ${least} to ${most}`,
  (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
];
export const millis: Rule = ["a number of milliseconds, from 0 up", (value) => typeof value === "number" && value >= 0];
export const timeSpan: Rule = ["a number of milliseconds, above 0", (value) => typeof value === "number" && value > 0];
export const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
export const text: Rule = ["a string that is not empty", (value) => typeof value === "string" && value !== ""];
export const callable: Rule = ["a function", (value) => typeof value === "function"];

export function check(where: string, label: string, value: unknown, [wanted, allows]: Rule): void {
  if (!allows(value)) throw new TypeError(`${where}: ${label} must be ${wanted}, not ${show(value)}`);
}

export function checkOptions(where: string, options: object, rules: Record<string, Rule>): void {
  check(where, "options", options, ["an object", (value) => typeof value === "object" && value !== null]);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw new TypeError(`${where}: there is no option ${name}; there are ${Object.keys(rules).join(", ")}`);
    }
    if (value !== undefined) check(where, name, value, rules[name] as Rule);
  }
}
