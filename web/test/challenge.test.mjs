import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { host, openExample, press, setSource, settled, visit } from "./browser.mjs";
import { root } from "./host.mjs";

const page = await visit({ url: `${host.url}#example=last-ticket` });
const source = await readFile(join(root, "examples/challenges/last-ticket.ts"), "utf8");
const banner = page.getByRole("region", { name: "Challenge" });
const done = () => banner.locator(".done").allInnerTexts();

async function judge(attempt) {
  await setSource(page, attempt);
  await press(page, "Check my fix");
  await settled(page);
  return banner.innerText();
}

test("a challenge waits at its first turn, and is broken only by a pick that makes it fail", async () => {
  for (const [turn, name] of [/^early bird/, /^latecomer/, /^latecomer/].entries()) {
    assert.deepEqual(await done(), []);
    await page.getByRole("button", { name }).click();
    await page.getByText(`Give turn ${turn + 2} to`).waitFor();
  }
  assert.match(await settled(page), /sold twice/);
  assert.deepEqual(await done(), ["Break it"]);
});

test("the search refuses a wrong fix, and taking out the check is no fix", async () => {
  assert.match(await judge(source.replace("left - 1", "Math.max(0, left - 1)")), /The search can break it/);
  assert.match(await judge(source.replace(/^invariant/m, "// invariant")), /a call of invariant\(\) is gone/);
  assert.deepEqual(await done(), ["Break it"]);
});

test("a right fix solves it, leads on, and is remembered", async () => {
  const atomic = "if ((yield* tickets.update((left) => left - 1)) >= 0) {";
  assert.match(await judge(source.replace(/if \(.*\n.*/, atomic)), /Solved/);
  await press(page, "Next challenge");
  await settled(page);
  assert.match(await banner.innerText(), /Challenge 2 of 8/);
  assert.deepEqual(await done(), []);
  await page.reload();
  await press(page, "Examples");
  assert.equal(await page.locator('.tile:has([data-example="last-ticket"]) .badge').innerText(), "fixed");
  await press(page, "Close");
});

test("a fix that only DPOR passes is no fix", async () => {
  const racy = `import { assert, task } from "hocket";
let ready = false;
task(function* () { yield; ready = true; });
task(function* () { yield; assert(ready); });`;
  await openExample(page, "aba");
  await setSource(page, racy);
  await page.getByRole("tab", { name: "Search" }).click();
  await page.getByLabel("DPOR").check();
  await press(page, "Find bugs");
  assert.match(await settled(page), /^no schedule fails/);
  assert.match(await banner.innerText(), /Change the code/);
  assert.match(await judge(racy), /The search can break it/);
});
