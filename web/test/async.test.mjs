// Async code on the page: its lanes, the Event loop tab, picking events, and imports.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import {
  expectAccessible,
  host,
  listen,
  openExample,
  press,
  save,
  scratch,
  setSource,
  settled,
  visit,
} from "./browser.mjs";

const rowsOf = (page, title) =>
  page
    .locator(".loop .card", { has: page.getByRole("heading", { name: title }) })
    .locator("li")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((part) => part.textContent).join("|")));

async function pick(page, name) {
  const before = await page.locator(".position").first().textContent();
  await press(page, name);
  await page.waitForFunction((old) => document.querySelector(".position").textContent !== old, before);
  return settled(page);
}

test("the first screen is async code, with a lane for each overlapping call and for the service", async () => {
  const page = await visit();
  const picture = await save(page, "Export timeline as SVG");
  const names = [...picture.matchAll(/<text[^>]* x="30\.0"[^>]*>([^<]*)/g)].map((found) => found[1]);
  assert.deepEqual(names, ["main", "addVisit", "signIn", "db"]);
  assert.deepEqual(await page.getByRole("tab").allTextContents(), ["State", "Search", "Event loop"]);
  await press(page, "From the top");
  assert.deepEqual(await rowsOf(page, "Calls under way"), [
    "addVisit|db.read('ana') on its way|line 12",
    "signIn|db.userOf('c1') on its way|line 17",
  ]);
  await expectAccessible(page);
});

test("microtasks are stepped one at a time, and the queue holds those that have been queued by then", async () => {
  const page = await visit();
  await setSource(
    page,
    `Promise.resolve().then(() => console.log("a"))
.then(() => console.log("c"));
(async function late() { await null; console.log("b"); })();
setTimeout(() => {}, 5);`,
  );
  await press(page, "From the top");
  assert.deepEqual(await rowsOf(page, "Microtasks"), [
    "top level|then callback|line 1",
    "late|goes on after await|line 3",
  ]);
  assert.deepEqual(await rowsOf(page, "Timers"), ["top level|setTimeout due at 5 ms|line 4"]);
  await press(page, "Next microtask ▸");
  assert.deepEqual(await rowsOf(page, "Microtasks"), [
    "late|goes on after await|line 3",
    "top level|then callback|line 2",
  ]);
  assert.equal(await page.locator(".log .current").textContent(), "a\n");
  await press(page, "Next microtask ▸");
  assert.match(await page.locator(".current-line").textContent(), /function late/);
  assert.deepEqual(await page.locator(".log .later").allTextContents(), ["c\n"]);
});

test("the visitor can lose a reply, and let a timer overtake a call", async () => {
  const page = await visit();
  await openExample(page, "double-charge");
  await press(page, "Be the scheduler");
  await pick(page, "bank.charge('order 7, try 1', 30)");
  assert.match(await pick(page, "Lose reply of bank.charge('order 7, try 1', 30)"), /charged twice/);
  await press(page, "Step forward");
  assert.equal(await page.getByRole("button", { name: /^Lose/ }).count(), 0);

  await openExample(page, "early-unlock");
  await press(page, "Be the scheduler");
  await pick(page, "5,000 ms timer");
  assert.match(await pick(page, "db.write('final')"), /an old write replaced a new one/);
  assert.equal(await page.getByRole("tab", { name: "Pools" }).count(), 0);
});

test("under play imports work and name their file, and a link carries them or says which is too large", async (t) => {
  const folder = join(scratch, "node_modules/twice");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "index.js"), "module.exports = (f) => Promise.all([f(), f()]);");
  await writeFile(join(scratch, "greet.js"), "export async function greet() {\n  await null;\n  console.log('hi');\n}");
  const source = `import twice from "twice"; import { greet } from "./greet.js"; await twice(greet);`;
  await writeFile(join(scratch, "imports.js"), source);
  const { server, url } = await listen(["play", "imports.js"]);
  t.after(() => server.kill());
  const page = await visit({ url });
  await press(page, "From the top");
  await press(page, "Next microtask ▸");
  assert.deepEqual(await rowsOf(page, /^Running/), ["greet 1|goes on after await|greet.js:2"]);
  await page.locator(".source-line", { hasText: "await null;" }).waitFor();

  await press(page, "Share");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  const elsewhere = await visit({ url: host.url + new URL(link).hash });
  assert.equal(await elsewhere.getByRole("log").textContent(), "hi\nhi\n");
  await openExample(elsewhere, "lost-visit");
  assert.match(await setSource(elsewhere, source), /use .?hocket play/);

  await page.keyboard.press("Escape");
  await writeFile(join(folder, "index.js"), `module.exports = () => "${randomBytes(100_000).toString("hex")}";`);
  await press(page, "Share");
  await page.getByText(/too large for a link: twice \(201 KB\)/).waitFor();
});

test("a timer is listed until it fires, and a printed line leads to the microtask that printed it", async () => {
  const page = await visit();
  await setSource(
    page,
    `setTimeout(() => console.log("timer"), 0);
Promise.resolve().then(() => console.log("promise"));
process.nextTick(() => console.log("tick"));
console.log("sync");`,
  );
  assert.equal(await page.getByRole("log").textContent(), "sync\ntick\npromise\ntimer\n");
  await page.getByRole("tab", { name: "Event loop" }).click();
  const loop = page.locator(".loop");
  await page.getByRole("log").getByText("promise").click();
  assert.match(await loop.textContent(), /^Running: microtask.*then callback.*Timers.*due at 1 ms/);
  await page.getByRole("log").getByText("timer").click();
  assert.match(await loop.textContent(), /^Running: callback.*Timersnone/);

  await setSource(page, `export {}; queueMicrotask(() => {}); process.nextTick(() => {});`);
  await press(page, "From the top");
  assert.match(await loop.textContent(), /This file is a module/);
});
