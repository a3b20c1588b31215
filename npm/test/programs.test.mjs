// The programs that the command line's tests search too, each as the body of a search.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { explore } from "hocket";
import { checkout } from "./helpers.mjs";

const archive = readFileSync(`${checkout}/internal/sharedjs/testdata/programs.txtar`, "utf8");
const [head, ...parts] = archive.split(/^-- (.*): (\w+) --\n/m);
const imports = /^import .*/m.exec(head)[0];

for (let i = 0; i < parts.length; i += 3) {
  const [name, wanted, source] = parts.slice(i, i + 3);
  test(name, async () => {
    writeFileSync(`program-${i}.mjs`, `${imports} export default async () => {\n${source}};`);
    const body = (await import(`./program-${i}.mjs`)).default;
    const report = await explore(body, { exhaustive: true, budget: 60_000 }).catch(
      (error) => error.report ?? assert.fail(error),
    );
    assert.equal(report.failure?.kind ?? report.verdict, wanted, report.failure?.message ?? report.message);
  });
}
