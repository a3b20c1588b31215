// The Failures tab, on the traces of real runs.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { hocket, openFile, scratch, visit } from "./browser.mjs";

const page = await visit();

async function entriesOf(...args) {
  await hocket(args[0], "--trace", "run.trace", ...args.slice(1));
  await openFile(page, "run.trace", await readFile(join(scratch, "run.trace")));
  await page.getByRole("tab", { name: "Failures" }).click();
  await page.locator(".failures li").first().waitFor();
  return (await page.locator(".failures li").allInnerTexts()).map((text) => text.replaceAll("\n", " | "));
}

test("long commands are told apart by their numbers, and by where they differ", async () => {
  const padding = "x".repeat(400);
  const entries = await entriesOf("parallel", "-j1", `false ${padding} {} ${padding}`, ":::", "ana", "bo");
  assert.equal(entries.length, 2);
  assert.match(entries[0], /job 1: false x+…x+ ana x+…/);
  assert.match(entries[1], /job 2: false x+…x+ bo x+…/);
});

test("a job that succeeds on a retry is no failure", async () => {
  const entries = await entriesOf("parallel", "--retries", "3", "test -e tried || ! touch tried # {}", ":::", "a");
  assert.match(entries.join(), /^retried.*succeeded after 1 failed attempt[^,]*$/);
  assert.equal(await page.locator(".status").getAttribute("data-tone"), "good");
});

test("a real run lists each failure once", async () => {
  await writeFile(
    join(scratch, "real.js"),
    `import { exec, pool, sleep, task } from "hocket";
task(function* slow() {
  try { yield* pool({ timeout: 20 }).map([1], () => sleep(60_000)); } catch {}
  yield* pool({ attempts: 2, timeout: 60_000 }).map([1], () => exec("exit 3"));
});`,
  );
  const entries = await entriesOf("run", "real.js", "--real");
  assert.equal(entries.length, 2, entries.join("\n"));
  assert.match(entries[0], /^timed out/);
  assert.match(entries[1], /^failed.*2 attempts; the last: ExecFailed/);
});

test("map/reduce tells of skipped records, and of a job that failed", async () => {
  await writeFile(
    join(scratch, "sum.js"),
    `export const map = (line, emit) => emit("n", JSON.parse(line)), reduce = "sum";`,
  );
  await writeFile(join(scratch, "numbers.txt"), "1\nx\n2\ny\n");
  const entries = await entriesOf("mapreduce", "sum.js", "numbers.txt", "--skip-bad");
  assert.match(entries.join(), /^skipped.*2 bad records; the first: .*numbers.txt:2/);
  await entriesOf("mapreduce", "sum.js", "numbers.txt");
  await page.getByRole("tab", { name: "Map/reduce" }).click();
  await page.getByText("Failed in map 1, with 0 of 1 done").waitFor();
});
