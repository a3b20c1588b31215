// The command line is the oracle: a task file, wrapped in explore, must come to the same report.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { explore } from "hocket";
import { checkout } from "./helpers.mjs";

/** Moves all but the imports into a function. No line changes its number. */
async function asBody(name) {
  const source = readFileSync(`cases/${name}`, "utf8");
  writeFileSync(
    `wrapped-${name}`,
    `${source.replace(/^.*\nimport .*?;|^import .*?;/s, "$& export default async () => {")}}`,
  );
  return (await import(`./wrapped-${name}`)).default;
}

for (const name of readdirSync("cases")) {
  test(name, async () => {
    const args = ["explore", `cases/${name}`, "--json", "--budget", "1m"];
    const wanted = JSON.parse(spawnSync(`${checkout}/bin/hocket`, args).stdout);
    const body = await asBody(name);
    const report = await explore(body, { exhaustive: true, budget: 60_000 }).catch(
      (error) => error.report ?? assert.fail(error),
    );

    // The command line gives a sleep at the top level to the task main, so there the tokens differ.
    const sameTokens = !/\bsleep\(/.test(body);
    const essence = ({ verdict, schedules, outcomes, failure }) => ({
      verdict,
      schedules: verdict === "pass" || sameTokens ? schedules : undefined,
      outcomes: outcomes.map(({ value, replay }) => [value, sameTokens && replay]),
      failure: failure && [failure.kind, failure.turns, failure.preemptions, sameTokens && failure.replay],
    });
    assert.deepEqual(essence(report), essence(wanted));
  });
}
