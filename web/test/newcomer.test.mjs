// A first visit: what the page says of itself, and the tutorial.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expectAccessible, host, press, setSource, settled, visit } from "./browser.mjs";

const page = await visit();
const title = () => page.locator(".source .bar").innerText();

test("the page says what it is for, points to Find bugs, and explains its words", async () => {
  assert.match(await page.getByRole("region", { name: "Welcome" }).innerText(), /finds races/);
  assert.deepEqual(await page.locator("header .primary").allInnerTexts(), ["Find bugs"]);
  await page.locator(".settings .explain").first().click();
  assert.match(await page.locator(".glossary [aria-current]").innerText(), /^Schedule\s+One order/);
  await expectAccessible(page);
  await press(page, "Close");
});

test("the failing schedule is among the outcomes, and the output is said to be its", async () => {
  await press(page, "Find bugs");
  await settled(page);
  assert.match(await page.locator(".output").innerText(), /of the failing schedule.*visits: 1/s);
  assert.deepEqual(await page.locator(".histogram code").allInnerTexts(), ["✕ visits: 1, and fails", "visits: 2"]);
});

test("pasted code gives up the example's names, is found among the drafts, and undo brings the names back", async () => {
  assert.equal(
    await setSource(page, `console.log("mine");`),
    "finished, with nothing concurrent: no promise, timer or task",
  );
  assert.equal(await title(), "main.ts");
  await press(page, "Drafts");
  assert.match(await page.locator(".tile").innerText(), /^main.ts.*mine/s);
  await press(page, "Close");
  await page.getByRole("textbox", { name: "Task file" }).press("ControlOrMeta+z");
  assert.match(await title(), /A lost update on a row/);
  await press(page, "New");
  await settled(page);
  await press(page, "Find bugs");
  assert.match(await settled(page), /^no schedule fails/);
});

test("the welcome stays closed", async () => {
  await press(page, "Hide the welcome");
  await page.reload();
  await settled(page);
  assert.equal(await page.getByRole("region", { name: "Welcome" }).count(), 0);
});

test("the tutorial leads from a race to its fix on a phone, by taps alone", async () => {
  const phone = await visit({ url: `${host.url}?tutorial`, viewport: { width: 360, height: 640 }, hasTouch: true });
  const card = phone.getByRole("region", { name: "Tutorial" });
  const verdicts = [
    /^finished/,
    /^finished/,
    /^finished/,
    /sold twice/,
    /sold twice/,
    /^finished/,
    /^no schedule fails/,
  ];
  for (const [place, verdict] of verdicts.entries()) {
    await card.getByText(`${place + 1} of 7`).waitFor();
    assert.match(await settled(phone), verdict);
    assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 360);
    if (place === 3) await expectAccessible(phone);
    await card.locator(".primary").tap();
  }
  assert.equal(await card.count(), 0);
});
