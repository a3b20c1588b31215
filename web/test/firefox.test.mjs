// The main paths of the page, in Firefox. Playwright drives only its own build of that, so these use Puppeteer.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { findProgram } from "./chromium.mjs";
import { root, startHost } from "./host.mjs";
import { race, tally } from "./programs.mjs";

const executablePath = process.env.FIREFOX ?? findProgram("firefox-esr", "firefox");
if (!executablePath) {
  console.log("SKIP: the tests in Firefox, since it is not installed");
  process.exit(process.env.HOCKET_NO_SKIPS ? 1 : 0);
}

const timeout = 120_000;
const host = await startHost();
const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout });
const page = await browser.newPage();
const errors = [];
page.setDefaultTimeout(timeout);
// Puppeteer's "pageerror" also has Firefox's own notes on downloads that were called off, so the page reports its errors itself.
await page.evaluateOnNewDocument(() => {
  addEventListener("error", (event) => console.error(`uncaught: ${event.message}`));
  addEventListener("unhandledrejection", (event) => console.error(`uncaught: ${event.reason}`));
});
page.on("console", (message) => message.text().startsWith("uncaught: ") && errors.push(message.text()));
await page.setViewport({ width: 1440, height: 900 });
after(async () => {
  await browser.close();
  host.close();
  assert.deepEqual(errors, []);
});

const textOf = (selector) => page.$eval(selector, (element) => element.textContent);

async function settled() {
  await page.waitForSelector("main[data-idle]");
  return textOf("[role=status]");
}

async function press(name) {
  const button = await page.waitForSelector(`::-p-xpath(//button[.="${name}" or @aria-label="${name}"])`);
  await button.click();
}

async function setSource(source) {
  await page.focus(".cm-content");
  await page.keyboard.down("Control");
  await page.keyboard.press("a");
  await page.keyboard.up("Control");
  await page.evaluate((source) => document.execCommand("insertText", false, source), source);
  await press("Run");
  return settled();
}

test("an example runs, is drawn, and is stepped", async () => {
  await page.goto(`${host.url}#example=round-robin`);
  assert.match(await settled(), /^finished/);
  await press("Step back");
  await page.waitForSelector(".current-line");
  const isPainted = (canvas) => canvas.getContext("2d").getImageData(0, 0, 400, 100).data.some(Boolean);
  assert.ok(await page.$eval(".lanes canvas", isPainted));
});

test("an edit runs, its bug is found, and a reload and a link both bring the failure back", async () => {
  await setSource(race);
  assert.equal(await textOf("[role=log]"), "ann saw 0\nbob saw 1\n");
  await press("Find bugs");
  assert.match(await settled(), /an update was lost/);
  await page.reload();
  assert.match(await settled(), /an update was lost/);
  await press("Share");
  const link = await (await page.waitForSelector("#share-Link")).evaluate((field) => field.value);
  await press("Close");
  await setSource(tally);
  await page.evaluate((link) => location.assign(link), link);
  await page.waitForSelector(".status[data-tone=bad]");
  assert.match(await settled(), /an update was lost/);
});

test("a pool is charted, and swept on every core", async () => {
  await setSource(`import { loadTest, param, sleep, task } from "hocket";
// hocket sweep a.ts --param workers=1,2,8 --target 'wait.p95<20' --seeds 2
const workers = param("workers", 4);
task(() => loadTest(() => sleep(100), { perSecond: 20, count: 50, workers }));`);
  await page.waitForSelector(".pools canvas");
  assert.match(await textOf(".pools .tally"), /^50 done/);
  await page.click("#tab-sweep");
  await (await page.waitForSelector(".sweep form .primary")).click();
  await page.waitForSelector(".sweep .answers p:not(.hint)");
  assert.match(await textOf(".sweep .answers"), /workers=8/);
});

test("the tutorial can be followed to its end, on a narrow screen", async () => {
  await page.setViewport({ width: 390, height: 760 });
  await page.goto(`${host.url}?tutorial`);
  for (let step = 1; step <= 7; step++) {
    await page.waitForSelector(`.tutorial ::-p-text(${step} of 7)`);
    await settled();
    await page.click(".tutorial .primary");
  }
  assert.match(await settled(), /^no schedule fails/);
});

test("a challenge's judge refuses its unchanged code under a weaker check", async () => {
  await page.setViewport({ width: 1440, height: 900 });
  await page.goto(`${host.url}#example=last-ticket`);
  await page.waitForSelector(".challenge:not([hidden])");
  const source = await readFile(join(root, "examples/challenges/last-ticket.ts"), "utf8");
  await setSource(source.replace("sold <= 1", "true"));
  await press("Check my fix");
  assert.match(await settled(), /The judge refuses it/);
});

test("a recorded race shows its statements", async () => {
  await page.goto(`${host.url}#example=lock-order`);
  await page.waitForSelector(".statements .failed");
  assert.match(await textOf(".statements .failed"), /deadlock detected/);
});
