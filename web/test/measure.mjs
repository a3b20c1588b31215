// Times the page in Chromium for bench/page.go, and prints JSON. The arguments are task files with a bug each.

import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { launch, openFile, settled } from "./chromium.mjs";
import { startHost } from "./host.mjs";

const [browser, host] = [await launch(), await startHost()];
const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });

page.setDefaultTimeout(120_000);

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
  await page.goto(host.url);
  await settled(page);
  const figures = { first: await page.evaluate(() => performance.now()), reruns: [], bugs: {} };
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
