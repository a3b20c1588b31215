// Drives the page in Chromium, as a visitor would. Tests and benchmarks share this.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The first of these that is on the PATH. */
export function findProgram(...names) {
  return names
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
}

// The headless shell has no windows to set up, so it opens a page sooner.
export const executablePath =
  process.env.CHROMIUM ?? findProgram("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome");

export function launch(...flags) {
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/** Has the page take the machine to have so many cores, from its next load on. */
export function claimCores(page, cores) {
  return page.addInitScript((value) => Object.defineProperty(navigator, "hardwareConcurrency", { value }), cores);
}

/** Waits until no run or search is under way, and gives the verdict's sentence. */
export async function settled(page) {
  await page.waitForSelector("main[data-idle]", { state: "attached" });
  return page.getByRole("status").innerText();
}

/** Replaces the editor's text. */
export async function typeSource(page, source) {
  await page.getByRole("textbox", { name: "Task file" }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

/** Replaces the editor's text, and waits for the run. */
export async function setSource(page, source) {
  await typeSource(page, source);
  await press(page, "Run");
  return settled(page);
}

/** Opens an example by its name, and waits for the run. */
export async function openExample(page, name) {
  await press(page, "Examples");
  await page.locator(`[data-example="${name}"]`).click();
  return settled(page);
}

/** Opens a trace or a task file through the file chooser. */
export async function openFile(page, name, content) {
  const before = await page.locator("main").getAttribute("data-opened");
  await page
    .getByLabel("Trace or task file")
    .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
  await page.waitForSelector(`main:not([data-opened="${before}"])`, { state: "attached" });
  return settled(page);
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}
