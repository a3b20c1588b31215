// Every view, in both themes and at both widths: nothing serious for axe-core, and nothing wider than the screen.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { expectAccessible, host, openExample, openFile, press, setSource, settled, visit } from "./browser.mjs";
import { deadlock, doing, jobs, race } from "./programs.mjs";

const page = await visit();
const screens = [
  ["light", { width: 1440, height: 900 }],
  ["dark", { width: 360, height: 740 }],
];

async function check() {
  for (const [colorScheme, size] of screens) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await expectAccessible(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), size.width);
  }
  // The next view gets the other theme at each width.
  [screens[0][0], screens[1][0]] = [screens[1][0], screens[0][0]];
}

test("the debugger in mid-run, with output in every task colour", async () => {
  await setSource(
    page,
    `import { param, task } from "hocket";
for (let i = 0; i < param("tasks", 8); i++) task(function* () { console.log("a"); yield; console.log("b"); });`,
  );
  await page.getByLabel("Position").fill("9");
  await check();
});

test("a deadlock, an error and the processor", async () => {
  for (const source of [deadlock, doing("const = 1;"), jobs("first-come")]) {
    await setSource(page, source);
    await check();
  }
});

test("a search's findings, and the share dialog", async () => {
  await setSource(page, race);
  await press(page, "Find bugs");
  await settled(page);
  await check();
  await press(page, "Share");
  await page.getByRole("dialog").waitFor();
  await check();
  await page.keyboard.press("Escape");
});

test("the gallery and a challenge", async () => {
  await press(page, "Examples");
  await check();
  await page.getByRole("navigation").getByRole("button", { name: "Challenges" }).click();
  await page.keyboard.press("Enter");
  await settled(page);
  assert.equal(await page.getByRole("tab", { selected: true }).innerText(), "State");
  assert.match(await page.getByRole("region", { name: "Challenge" }).innerText(), /Challenge 1 of/);
  await check();
});

test("the keyboard gets out of the editor, and on to the timeline", async () => {
  await page.getByRole("textbox", { name: "Task file" }).press("Escape");
  for (let presses = 0; (await page.locator(".lanes:focus").count()) === 0; presses++) {
    assert.ok(presses < 40);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.getByLabel("Position").inputValue(), "1");
});

test("pools, a sweep, map/reduce, and a trace without a source", async () => {
  await openExample(page, "slow-request");
  await page.locator(".pools canvas").first().waitFor();
  await check();
  await openExample(page, "how-many-workers");
  await page.getByRole("tab", { name: "Sweep" }).click();
  await page.locator(".sweep").getByLabel("workers", { exact: true }).fill("9,13");
  await page.locator(".sweep").getByLabel("jobs").fill("300");
  await press(page, "Sweep");
  await page.getByRole("button", { name: "workers=13" }).waitFor();
  await check();
  assert.ok(await page.locator(".figures").evaluate((table) => table.scrollWidth <= table.clientWidth));
  await openExample(page, "crash");
  await page.getByText("reduces done").waitFor();
  await check();
  await openFile(page, "jobs.trace", await readFile(new URL("testdata/real-v1.trace", import.meta.url)));
  await check();
});

test("the manual", async () => {
  await page.goto(`${host.url}manual/playground.html`);
  await check();
  await page.getByRole("link", { name: "Playground", exact: true }).click();
  await settled(page);
});
