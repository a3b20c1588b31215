// What every browser test starts with. Importing it skips the file's tests if there is no Chromium.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import axe from "axe-core";
import { executablePath, launch, press, settled } from "./chromium.mjs";
import { root, startHost } from "./host.mjs";

export { claimCores, openExample, openFile, press, setSource, settled } from "./chromium.mjs";

if (!executablePath) {
  console.log("SKIP: the browser tests, since chromium is not installed");
  process.exit(process.env.HOCKET_NO_SKIPS ? 1 : 0);
}

// A test's page is closed before optimising the engine has paid off.
const browser = await launch("--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering --wasm-lazy-validation");
export const host = await startHost();
export const scratch = mkdtempSync(join(tmpdir(), "hocket-web-"));
const complaints = [];

afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(async () => {
  await browser.close();
  host.close();
  rmSync(scratch, { recursive: true });
});

/**
 * A page in a fresh browser profile. An uncaught error, a breach of the content security policy or a
 * request to another origin fails the test that is running.
 */
export async function newPage(options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
    ...options,
  });
  context.setDefaultTimeout(60_000);
  context.on("weberror", (error) => complaints.push(error.error().stack));
  context.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && complaints.push(message.text()),
  );
  context.on(
    "request",
    (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || complaints.push(request.url()),
  );
  return context.newPage();
}

/** Opens the site, or `url`, and waits for the first run. Other options are those of a Playwright context. */
export async function visit({ url = host.url, ...options } = {}) {
  const page = await newPage(options);
  await page.goto(url);
  await settled(page);
  return page;
}

/** Chooses an item of the file menu, and gives the text that it downloads. */
export async function save(page, item) {
  const download = page.waitForEvent("download");
  await press(page, "Files and export");
  await press(page, item);
  return readFile(await (await download).path(), "utf8");
}

/** Runs bin/hocket in the scratch folder. */
export function hocket(...args) {
  return new Promise((resolve) => {
    execFile(join(root, "bin/hocket"), args, { cwd: scratch, maxBuffer: 1 << 28 }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Starts one of Hocket's servers in the scratch folder. The caller ends it. */
export async function listen(args, binary = join(root, "bin/hocket")) {
  const server = spawn(binary, [...args, "--listen", "127.0.0.1:0"], { cwd: scratch });
  const url = await new Promise((found, failed) => {
    const look = (text) => /http:\/\/\S+/.exec(text)?.forEach(found);
    server.stdout.on("data", look);
    server.stderr.on("data", look);
    server.on("exit", () => failed(new Error(`hocket ${args[0]} ended`)));
  });
  return { server, url };
}

/** Fails if axe-core finds anything serious in the page as it is now. */
export async function expectAccessible(page) {
  await page.evaluate(`window.axe || (() => {${axe.source}})(); 0`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`)),
    [],
  );
}
