// The page starts at once.

import assert from "node:assert/strict";
import { readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import {
  claimCores,
  hocket,
  host,
  newPage,
  openExample,
  press,
  save,
  scratch,
  setSource,
  settled,
} from "./browser.mjs";
import { isEngine, root } from "./host.mjs";
import { tally } from "./programs.mjs";

test("examples are read and stepped before the engine is there, and an edit waits for it", async () => {
  const { read } = host;
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  host.read = (path) => (isEngine(path) ? held.then(() => read(path)) : read(path));
  const page = await newPage();
  await page.goto(host.url);
  assert.match(await settled(page), /^finished/);
  assert.notEqual(await page.getByRole("log").textContent(), "");
  await press(page, "Step back");
  assert.equal(await page.locator(".current-line").count(), 1);
  await openExample(page, "how-many-workers");
  await page.getByText(/^2,000 done/).waitFor();
  const shipped = await save(page, "Save trace");

  await page.getByLabel("Value of workers").fill("13");
  await page.keyboard.press("Enter");
  await page.getByRole("status").getByText("Loading the engine").waitFor();
  assert.equal(await page.getByRole("progressbar").count(), 1);
  release();
  await settled(page);
  assert.equal(await page.getByRole("progressbar").count(), 0);
  assert.notEqual(await save(page, "Save trace"), shipped);
  await press(page, "Reset parameters");
  await settled(page);
  assert.equal(await save(page, "Save trace"), shipped);
  await page.close();
});

test("a search on two cores gives the command line's report", async () => {
  const source = tally.replace("function* add() {", "function* add() {\n  yield;");
  await writeFile(join(scratch, "tally.js"), source);
  const { schedules, outcomes } = JSON.parse((await hocket("explore", "tally.js", "--json", "--budget=5m")).stdout);
  const page = await newPage();
  await claimCores(page, 2);
  await page.goto(host.url);
  await settled(page);
  await setSource(page, source);
  await page.getByRole("tab", { name: "Search" }).click();
  await page.getByLabel("Budget").selectOption("300 s");
  await press(page, "Find bugs");
  assert.ok((await settled(page)).includes(`covered all ${schedules.toLocaleString("en")} schedules`));
  assert.ok(page.workers().length > 1);
  assert.deepEqual(
    await page
      .locator(".histogram .entry")
      .evaluateAll((bars) => bars.map((bar) => [bar.dataset.key, bar.lastChild.textContent])),
    outcomes.map(({ replay, count }) => [replay, count.toLocaleString("en")]),
  );
  await page.close();
});

test("no file of the site is over 10 MB", async () => {
  const names = await readdir(join(root, "dist"), { recursive: true });
  const sizes = await Promise.all(names.map(async (name) => (await stat(join(root, "dist", name))).size));
  assert.ok(Math.max(...sizes) > 1e6 && Math.max(...sizes) < 1e7);
});
