// Times the page in Chromium for bench/page.go, and prints JSON. The arguments are task files with a bug each.

import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { claimCores, launch, openFile, press, settled, typeSource } from "./chromium.mjs";
import { startHost } from "./host.mjs";

const [browser, host] = [await launch(), await startHost()];
const page = await newPage();

async function newPage() {
  const fresh = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
  fresh.setDefaultTimeout(120_000);
  return fresh;
}

/** A first visit over 10 Mbit/s. The edit is made as soon as there is output. */
async function firstVisit(options) {
  const host = await startHost(options);
  const visitor = await newPage();
  const network = await visitor.context().newCDPSession(visitor);
  const link = { offline: false, latency: 20, downloadThroughput: 10e6 / 8, uploadThroughput: 10e6 / 8 };
  await network.send("Network.emulateNetworkConditions", link);
  await visitor.goto(host.url, { waitUntil: "commit" });
  const whenPrinted = async (text) => {
    const isThere = (text) => document.querySelector(".log > div")?.textContent.includes(text) && performance.now();
    return (await visitor.waitForFunction(isThere, text)).jsonValue();
  };
  const first = await whenPrinted("");
  await typeSource(visitor, `console.log("edited");`);
  const edit = await whenPrinted("edited");
  await visitor.close();
  host.close();
  return { first, edit };
}

/** How many schedules of a three-task program the page tries in its usual 10 s, starting its helpers included. */
async function schedulesOn(cores) {
  const searcher = await newPage();
  await claimCores(searcher, cores);
  await searcher.goto(host.url);
  await settled(searcher);
  const source = `import { outcome, shared, task } from "hocket";
const total = shared(0);
for (let t = 0; t < 3; t++) task(function* () { for (let i = 0; i < 4; i++) yield* total.set((yield* total.get()) + 1); });
outcome(() => total.peek());`;
  await openFile(searcher, "three.js", source);
  await press(searcher, "Find bugs");
  const [, tried] = /([\d,]+) schedules/.exec(await settled(searcher));
  await searcher.close();
  return Number(tried.replaceAll(",", ""));
}

/** Milliseconds from a click to the painted frame that has its result. */
function time(label) {
  return page.getByRole("button", { name: label, exact: true }).evaluate(async (button) => {
    const main = document.querySelector("main");
    const start = performance.now();
    button.click();
    await new Promise((idle) =>
      new MutationObserver(() => "idle" in main.dataset && idle()).observe(main, { attributes: true }),
    );
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - start;
  });
}

try {
  const figures = { plain: await firstVisit(), brotli: await firstVisit({ brotli: true }), reruns: [], bugs: {} };
  figures.schedules = [await schedulesOn(1), await schedulesOn(2)];
  await page.goto(host.url);
  await settled(page);
  await page.waitForSelector("progress[hidden]", { state: "attached" });
  for (let round = 0; round < 15; round++) figures.reruns.push(await time("Run"));
  for (const file of process.argv.slice(2)) {
    await openFile(page, basename(file), await readFile(file));
    figures.bugs[basename(file)] = await time("Find bugs");
    if ((await page.locator(".story").count()) === 0) throw new Error(`${file}: ${await settled(page)}`);
  }

  await page.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((tasks) => {
      window.longest = Math.max(window.longest, ...tasks.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
  });
  const start = performance.now();
  const million = `import { task } from "hocket";
for (let i = 0; i < 4; i++) task(function* () { for (let k = 1; k < 250000; k++) yield; });`;
  await openFile(page, "million.js", million);
  figures.million = performance.now() - start;
  for (const turn of ["500000", "10", "999999"]) await page.getByLabel("Position").fill(turn);
  figures.longestPause = await page.evaluate(() => window.longest);
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
  host.close();
}
