// A result belongs to its inputs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { host, openExample, press, setSource, settled, visit } from "./browser.mjs";
import { doing, hello, race, tally } from "./programs.mjs";

const page = await visit();
const editor = page.getByRole("textbox", { name: "Task file" });

/** Replaces the text and, before its run is due, presses `button` if given, and reports what is faded. */
async function edit(source, button) {
  await page.evaluate((button) => {
    const verdict = document.querySelector(".status");
    window.seen = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(".timeline.stale")) return;
        observer.disconnect();
        const faded = [...document.querySelectorAll(".stale")].map((element) => element.id || element.classList[0]);
        resolve({ faded, ticked: verdict.dataset.tone === "good" });
        [...document.querySelectorAll("button")].find(({ textContent }) => textContent === button)?.click();
      });
      observer.observe(document.body, { subtree: true, attributes: true });
    });
  }, button);
  await editor.fill(source);
  return page.evaluate(() => window.seen);
}

test("the first keystroke takes the tick from a pass, and fades all that the old text made", async () => {
  await setSource(page, tally.replace("i < 2", "i < 1"));
  await press(page, "Find bugs");
  assert.match(await settled(page), /^no schedule fails/);
  assert.equal(await page.locator(".stale").count(), 0);
  const { faded, ticked } = await edit(race);
  assert.equal(ticked, false);
  for (const part of ["status", "log", "timeline", "panel-state", "findings"]) assert.ok(faded.includes(part), part);
  await settled(page);
  assert.match(await page.locator(".search-summary").innerText(), /outdated/);
});

test("a search that follows an edit at once leaves the new program's run under its verdict", async () => {
  await edit(hello, "Find bugs");
  assert.match(await settled(page), /^no schedule fails/);
  assert.equal(await page.getByRole("log").textContent(), "hello\n");
  assert.equal(await page.locator(".stale").count(), 0);
});

test("a bar can be chosen while the search goes on", async () => {
  await setSource(page, tally.replace("i < 2", "i < 9"));
  await page.getByLabel("Budget").selectOption("300 s");
  await press(page, "Find bugs");
  await page.locator(".histogram .entry").first().waitFor();
  const { x, y } = await page
    .locator(".findings")
    .evaluate((findings) => findings.querySelector(".entry").getBoundingClientRect().toJSON());
  await page.mouse.move(x + 20, y + 10);
  await page.mouse.down();
  const before = await page.getByRole("status").innerText();
  await page.getByRole("status").filter({ hasNotText: before }).waitFor();
  await page.mouse.up();
  assert.equal(await page.getByRole("combobox", { name: "Schedule" }).inputValue(), "replay");
  await press(page, "Stop");
  assert.match(await settled(page), /^Stopped after/);
});

test("an error at the top level is told in place of a story", async () => {
  await setSource(page, `${doing("")}throw new Error("too early");`);
  await press(page, "Find bugs");
  await settled(page);
  assert.match(await page.locator(".story").innerText(), /too early/);
});

test("a link to a turn of a challenge opens there, and an embedded page leads on to its turn", async () => {
  await openExample(page, "last-ticket");
  await page.getByLabel("Position").fill("3");
  await press(page, "Share");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  await page.goto(link.replace("#", "?embed#"));
  await settled(page);
  assert.equal(await page.getByLabel("Position").inputValue(), "3");
  const wayOut = page.getByRole("link", { name: "Open in Hocket" });
  await page.locator(`a[href="${link}"]`).waitFor();
  await press(page, "Step back");
  await page.locator(`a[href="${link}"]`).waitFor({ state: "detached" });
  const onward = await wayOut.getAttribute("href");
  assert.ok(onward.startsWith(`${host.url}#`));
  await page.goto(onward);
  await settled(page);
  assert.equal(await page.getByLabel("Position").inputValue(), "2");
});

test("a pass fades under other options of the search, and a failure does not", async () => {
  const faded = () => page.locator(".status.stale, .findings.stale").count();
  await setSource(page, hello);
  await press(page, "Find bugs");
  await settled(page);
  await page.getByLabel("Early timers").check();
  assert.equal(await faded(), 2);
  await page.getByLabel("Early timers").uncheck();
  assert.equal(await faded(), 0);
  await page.getByLabel("Seeds").selectOption("10");
  assert.equal(await faded(), 2);
  await setSource(page, race);
  await press(page, "Find bugs");
  await settled(page);
  await page.getByLabel("Seeds").selectOption("1");
  assert.equal(await faded(), 0);
});
