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

async function story() {
  await page.getByRole("tab", { name: "Search" }).click();
  return page.locator(".findings").innerText();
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

test("the search refuses a wrong fix, and the judge a weaker check, a sleep and an emptied function", async () => {
  assert.match(await judge(source.replace("left - 1", "Math.max(0, left - 1)")), /The search can break it/);
  assert.match(await judge(source.replace("sold <= 1", "true")), /The judge refuses it: . buyers got a ticket/);
  await page.getByText("How the judge's tasks break it").waitFor();
  const sleepy = source.replace("shared, task", "shared, sleep, task").replace("yield; //", "yield* sleep(1); //");
  assert.match(await judge(sleepy), /The search can break it/);
  assert.match(await story(), /woken by an early timer/);
  assert.match(await judge(source.replace("> 0", "> 9")), /a buyer was turned away/);
  assert.deepEqual(await done(), ["Break it"]);
});

test("a right fix solves it, leads on, and is remembered", async () => {
  const atomic = "if ((yield* tickets.update((left) => left - 1)) >= 0) {";
  assert.match(await judge(source.replace(/if \(.*\n.*/, atomic)), /Solved/);
  await press(page, "Next challenge");
  await settled(page);
  assert.match(await banner.innerText(), /Challenge 2 of 11/);
  assert.deepEqual(await done(), []);
  await page.reload();
  await press(page, "Examples");
  assert.equal(await page.locator('.tile:has([data-example="last-ticket"]) .badge').innerText(), "fixed");
  await press(page, "Close");
});

test("a fault of a channel can be picked, and shows in the turn", async () => {
  await openExample(page, "two-phase-commit");
  await page.getByLabel("Position").fill("1");
  await press(page, "repeat 'bank'");
  assert.match(await settled(page), /told to commit what it refused/);
  assert.match(await page.locator(".told").innerText(), /send \(repeated\) votes/);
  await press(page, "lose 'bank'");
  assert.match(await settled(page), /finished/);
});

test("the search fires timers early when it is told to, and a sleeper can then be picked", async () => {
  await setSource(
    page,
    `import { assert, sleep, task } from "hocket";
let done = false;
task(function* sleeper() { yield* sleep(1); assert(done); });
task(function* worker() { yield; done = true; });`,
  );
  await press(page, "Find bugs");
  await settled(page);
  assert.match(await page.getByRole("region", { name: "Verdict" }).innerText(), /search with “Early timers” on/);
  await page.getByRole("tab", { name: "Search" }).click();
  await page.getByLabel("Early timers").check();
  await press(page, "Find bugs");
  await settled(page);
  assert.match(await story(), /woken by an early timer/);
  await page.getByLabel("Position").fill("1");
  await page.getByRole("button", { name: "worker", exact: true }).click();
  assert.match(await settled(page), /finished/);
  await page.getByRole("button", { name: "sleeper", exact: true }).click();
  assert.match(await settled(page), /assertion failed in sleeper/);
});
