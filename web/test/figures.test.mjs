// The page shows the engine's figures. It runs under `hocket play` here, where long runs are quick.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  expectAccessible,
  hocket,
  listen,
  openExample,
  openFile,
  press,
  scratch,
  setSource,
  visit,
} from "./browser.mjs";

const play = await listen(["play"]);
after(() => play.server.kill());
const page = await visit({ url: play.url });
const tally = () => page.locator(".pools .tally").getByText(/done/).innerText();
const program = (body) => `import { mutex, param, pool, sleep, task, work } from "hocket";\n${body}`;

test("a pool's mean queue is over its own stretch of the run", async () => {
  await openExample(page, "thumbnails");
  await page.getByLabel("Pool", { exact: true }).selectOption("many");
  const mean = Number(/mean ([\d,]+)/.exec(await page.locator(".pools").innerText())[1].replace(",", ""));
  assert.ok(mean > 1400 && mean < 1550, `${mean} of the 3,000 pictures wait`);
});

test("the processor's means cover every task, on the page and in the terminal", async () => {
  const source = program("for (let i = 0; i < 2000; i++) task(() => work(1));");
  await openFile(page, "many.js", source);
  assert.match(await page.locator("#panel-processor").innerText(), /turnaround\s+1,000.5 ms.*and 1,800 more/is);
  await writeFile(join(scratch, "many.js"), source);
  assert.match((await hocket("run", "many.js")).stderr, /mean of 2,000\s+1\s+1000.5/);
});

test("a pool whose every job is lost keeps its tabs", async () => {
  await openFile(
    page,
    "lost.js",
    program(`task(function* () {
  const slow = pool({ workers: param("workers", 2), timeout: 5 });
  yield* slow.map([1, 2], () => sleep(10), { settle: true });
});`),
  );
  await page.getByRole("tab", { name: "Sweep" }).waitFor();
  assert.equal(await tally(), "0 done · 2 timed out · 100% busy");
});

test("a server's trace counts what failed, and lists each failure with a way to it", async () => {
  await writeFile(
    join(scratch, "site.js"),
    `import { sleep } from "hocket";
export function* handle({ path }) {
  if (path === "/broken") throw new Error("no");
  if (path === "/slow") yield* sleep(60_000);
  return "ok";
}`,
  );
  const flags = ["--workers=1", "--queue=0", "--timeout=2s", "--trace=site.trace"];
  const { server, url } = await listen(["serve", "site.js", ...flags]);
  const statuses = [];
  const get = async (path) => statuses.push((await fetch(new URL(path, url))).status);
  const until = async (status, path) => {
    do await get(path);
    while (statuses.at(-1) !== status);
  };
  for (let i = 0; i < 7; i++) await until(200, "/");
  await until(500, "/broken");
  // One of these has the worker until its time is up, and the others are turned away.
  await Promise.all(Array.from({ length: 16 }, () => get("/slow")));
  await new Promise((ended) => server.on("exit", ended).kill());
  const [done, failed, timedOut, rejected] = [200, 500, 504, 503].map((s) => statuses.filter((t) => t === s).length);
  assert.ok(timedOut > 0 && rejected > 0, String(statuses));

  await openFile(page, "site.trace", await readFile(join(scratch, "site.trace")));
  assert.notEqual(await page.locator(".status").getAttribute("data-tone"), "good");
  assert.equal(await page.locator(".failures li").count(), failed + timedOut + rejected);
  await expectAccessible(page);
  await page.getByRole("button", { name: /GET \/broken.*status 500/ }).click();
  const lanes = await page.locator(".lanes canvas").boundingBox();
  await page.mouse.move(lanes.x + lanes.width * 0.53, lanes.y + 40);
  assert.match(await page.locator(".tooltip").innerText(), /GET \/broken/);
  await page.getByRole("tab", { name: "Pools" }).click();
  const expected = `${done} done · ${failed} failed · ${rejected} rejected · ${timedOut} timed out · `;
  assert.equal((await tally()).slice(0, expected.length), expected);
});

test("a deadlock's diagram tells long names apart", async () => {
  await setSource(
    page,
    program(`const locks = ["account of customer 1", "account of customer 2"].map((name) => mutex(name));
for (const [a, b] of [locks, locks.toReversed()]) task(function* () { yield* a.lock(); yield* b.lock(); });`),
  );
  await page.getByRole("tab", { name: "State" }).click();
  assert.equal(new Set(await page.locator("#panel-state .deadlock text").allTextContents()).size, 4);
});

test("the gallery's filter looks into the programs", async () => {
  await press(page, "Examples");
  for (const [word, example] of [
    ["mutex", "philosophers"],
    ["channel", "pipe"],
  ]) {
    await page.getByLabel("Filter the examples").fill(word);
    assert.equal(await page.locator(`[data-example="${example}"]`).count(), 1);
  }
});
