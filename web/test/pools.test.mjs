import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { hocket, press, scratch, setSource, settled, visit } from "./browser.mjs";

const source = `import { loadTest, param, random, sleep, task } from "hocket";
// hocket sweep shop.ts --param workers=1,3,8 \\
//   --target 'wait.p95<20' --seeds 3
const workers = param("workers", 4, { min: 1, max: 8 });
const perSecond = param("load", 20);
task(function* () {
  const name = "<b>shop</b>";
  const test = yield* loadTest(() => sleep(random.exp(100)), { perSecond, count: 250, workers, name });
  console.log("workers", workers, "p95", test.response.p95);
});
`;

const page = await visit();
await setSource(page, source);
const openTab = (name) => page.getByRole("tab", { name }).click();

test("a pool's queue and times are charted, and a click on the queue moves the debugger", async () => {
  await openTab("Pools");
  const queue = page.getByRole("img", { name: /^Queue depth over time: mean [\d.]+ · peak \d+/ });
  await queue.locator("canvas").waitFor();
  assert.match(await page.locator(".pools .tally").innerText(), /^250 done · \d+% busy$/);
  assert.equal(await page.getByLabel("Pool", { exact: true }).inputValue(), "<b>shop</b>");

  const printed = Number(/p95 ([\d.]+)/.exec(await page.getByRole("log").innerText())[1]);
  const label = await page.getByRole("img", { name: /^Histogram of response/ }).getAttribute("aria-label");
  assert.equal(/p95 ([\d.]+) ms/.exec(label)[1], printed.toPrecision(3));

  const end = Number(await page.getByLabel("Position").inputValue());
  await queue.locator(".u-over").click();
  const position = Number(await page.getByLabel("Position").inputValue());
  assert.ok(position > 0 && position < 0.6 * end, `${position} of ${end}`);
});

test("a sweep gives the command line's report, to the last digit", async () => {
  await openTab("Sweep");
  await press(page, "Sweep");
  await page.getByText("workers=8 is the smallest setting that meets wait.p95<20").waitFor();
  await page.getByLabel("M/M/c").check();
  assert.match(await page.getByRole("row", { name: /workers=1/ }).innerText(), /unstable/);
  assert.match(await page.locator(".sweep .remark").first().innerText(), /queue/);
  assert.match(
    await page.getByRole("row", { name: /workers=3/ }).innerText(),
    /ms\s.+\sms to\s.+\sms\s+[\d.]+ ms\s+misses/,
  );

  const download = page.waitForEvent("download");
  await press(page, "Save as JSON");
  const saved = JSON.parse(await readFile(await (await download).path(), "utf8"));
  await writeFile(join(scratch, "shop.ts"), source);
  const flags = ["--param", "workers=1,3,8", "--target", "wait.p95<20", "--seeds", "3", "--json"];
  assert.deepEqual(saved, JSON.parse((await hocket("sweep", "shop.ts", ...flags)).stdout));
});

test("clicking a point opens its run, and keeps the chart", async () => {
  const plot = page.locator(".sweep .u-over");
  const { width } = await plot.boundingBox();
  await plot.click({ position: { x: width - 5, y: 60 } });
  await page.getByRole("log").getByText("workers 8").waitFor();
  await press(page, "workers=3");
  await page.getByRole("log").getByText("workers 3").waitFor();
  await settled(page);
});

test("a sweep is outdated by any setting but those that it covers", async () => {
  const faded = page.locator(".sweep .stale .answers");
  assert.equal(await faded.count(), 0);
  await page.getByLabel("Value of load").fill("60");
  await page.keyboard.press("Enter");
  await faded.waitFor();
  assert.match(await page.locator(".sweep .caveat").innerText(), /have changed since this sweep/);
  await press(page, "Reset parameters");
  await faded.waitFor({ state: "detached" });
  await settled(page);
});

test("the panel can take the editor's room, and its chart grows with it", async () => {
  const before = await page.locator(".sweep .u-over").boundingBox();
  await press(page, "More room");
  assert.equal(await page.getByRole("textbox", { name: "Task file" }).count(), 0);
  await page.waitForFunction(
    (height) => document.querySelector(".sweep .u-over").offsetHeight > height + 50,
    before.height,
  );
  await press(page, "Show the editor");
});

test("a bad range gets its cure, and a long sweep can be cancelled", async () => {
  const values = page.locator(".sweep").getByLabel("workers", { exact: true });
  await values.fill("8..2");
  await press(page, "Sweep");
  await page.getByText("the range runs backwards; write 2..8").waitFor();

  await values.fill("1..8");
  await page.getByLabel("Seeds").fill("1000");
  await press(page, "Sweep");
  await page.locator(".sweep progress[value]").waitFor();
  await press(page, "Cancel sweep");
  assert.match(await page.locator(".sweep .caveat").innerText(), /was cancelled .* gives no answer/);
  await press(page, "Run");
  assert.match(await settled(page), /^finished/);
});
