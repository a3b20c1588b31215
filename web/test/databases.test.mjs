// Traces from real databases: the gallery's, and one that a visitor brings.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { expectAccessible, openExample, openFile, press, save, settled, visit } from "./browser.mjs";
import { root } from "./host.mjs";

const page = await visit();
const gallery = join(root, "examples/database");
const tone = (wanted) => page.locator(`.status[data-tone=${wanted}]`).waitFor();
const rows = async () =>
  (await page.locator(".statements .entry").allInnerTexts()).map((text) => text.replaceAll("\n", " "));

test("each race is labelled as recorded, fails, and has a fix that holds", async () => {
  for (const name of (await readFile(join(gallery, "order.txt"), "utf8")).trim().split("\n")) {
    await press(page, "Examples");
    await page.locator(`[data-example="${name}"]`).click();
    await tone("bad");
    assert.match(
      await page.getByRole("group", { name: "Recording" }).innerText(),
      /^recorded\s+A trace from PostgreSQL/,
    );
    assert.ok(await page.getByRole("button", { name: "Run", exact: true }).isDisabled());
    await press(page, "Show the fix");
    await tone("good");
  }
});

test("a trace has a lane for each request, statements with their rows, transactions and lock waits", async () => {
  await openFile(page, "mine.trace", await readFile(join(gallery, "spent-twice-fixed.trace")));
  await page.getByRole("columnheader", { name: "POST /withdraw 2" }).waitFor();
  assert.deepEqual((await rows()).slice(2, 7), [
    "select balance from wallets for update → [{ balance: 100 }]",
    "select balance from wallets for update waits for POST /withdraw 1's lock",
    "update wallets set balance = 70 → 1 row",
    "commit → ok",
    "its select goes on → [{ balance: 70 }]",
  ]);
  assert.equal(await page.locator("td.in-transaction .entry").count(), 9);
  assert.equal(await page.locator("td:not(.in-transaction) .entry").count(), 1);
  const picture = await save(page, "Export timeline as SVG");
  for (const text of ["main", "POST /withdraw 1", "POST /withdraw 2", "waits"])
    assert.ok(picture.includes(`>${text}`), text);
  await expectAccessible(page);
});

test("the story steps through a race, and a link and a reload come back to the step", async () => {
  await press(page, "Examples");
  await page.locator('[data-example="lock-order"]').click();
  await tone("bad");
  await page.getByRole("tab", { name: "Story" }).click();
  await page.getByRole("button", { name: /waits for a lock that the first transfer holds/ }).click();
  assert.match(await page.locator(".current-line").innerText(), /update accounts/);
  const position = await page.locator(".position").innerText();
  await press(page, "Share");
  const other = await visit({ url: await page.getByLabel("Link").inputValue() });
  await page.reload();
  await settled(page);
  for (const each of [page, other]) {
    assert.equal(await each.locator(".position").innerText(), position);
    assert.match(await each.locator(".statements [aria-current]").innerText(), /waits for transfer 1's lock/);
  }
  assert.match(await openExample(page, "round-robin"), /^finished/);
  assert.ok(await page.getByRole("button", { name: "Run", exact: true }).isEnabled());
  assert.equal(await page.getByRole("tab", { name: "State", exact: true }).getAttribute("aria-selected"), "true");
});
