// Drives the page in Chromium, as a visitor would. Tests and benchmarks share this.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** $CHROMIUM, or the first one on the PATH. */
export const executablePath =
  process.env.CHROMIUM ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

export function launch() {
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until no run or search is under way, and gives the verdict's sentence. */
export async function settled(page) {
  await page.waitForSelector("main[data-idle]", { state: "attached" });
  return page.getByRole("status").innerText();
}

/** Replaces the editor's text, and waits for the run. */
export async function setSource(page, source) {
  await page.getByRole("textbox", { name: "Task file" }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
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
