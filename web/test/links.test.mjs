import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { hocket, host, newPage, press, scratch, setSource, settled, visit } from "./browser.mjs";
import { doing, race } from "./programs.mjs";

const page = await visit();
const fixture = async (name) => (await readFile(new URL(`testdata/${name}`, import.meta.url), "utf8")).trim();
const linkOf = (data) => `v1.${deflateSync(JSON.stringify(data)).toString("base64url")}`;

async function follow(fragment) {
  const opened = await page.locator("main").getAttribute("data-opened");
  await page.goto(`${host.url}#${fragment}`);
  await page.waitForSelector(`main:not([data-opened="${opened}"])`);
  return settled(page);
}

test("a bug that was found is shared, stepped back in a fresh browser, and replayed by the command line", async () => {
  assert.doesNotMatch(await setSource(page, race), /lost/);
  await press(page, "Find bugs");
  assert.match(await settled(page), /an update was lost/);
  assert.ok((await page.locator(".story li").count()) >= 2);
  const printed = await page.getByRole("log").textContent();
  await press(page, "Share");
  const link = await page.getByLabel("Link").inputValue();
  const [, , file, , token] = (await page.getByLabel("Command").inputValue()).split(" ");
  await press(page, "Close");

  const reader = await visit({ url: link });
  assert.match(await settled(reader), /an update was lost/);
  const last = Number(await reader.getByLabel("Position").inputValue());
  await press(reader, "Step back");
  assert.equal(Number(await reader.getByLabel("Position").inputValue()), last - 1);
  assert.equal(await reader.locator(".current-line").count(), 1);
  await reader.close();

  await writeFile(join(scratch, file), race);
  const { status, stdout, stderr } = await hocket("run", file, "--replay", token);
  assert.deepEqual([status, stdout], [1, printed]);
  assert.match(stderr, /an update was lost/);
});

test("a link of version 1 opens whole", async () => {
  assert.match(await follow(await fixture("link-v1.txt")), /an update was lost/);
  assert.equal(await page.getByLabel("Seed", { exact: true }).inputValue(), "7");
  assert.equal(await page.getByRole("slider", { name: "amount" }).inputValue(), "5");
  assert.equal(await page.getByLabel("Position").inputValue(), "3");
});

async function expectKilledWorker(on) {
  await on.getByRole("button", { name: "Undo: worker 2 killed at 101 ms" }).waitFor();
  assert.equal(await on.getByRole("combobox", { name: "Schedule" }).inputValue(), "random");
}

test("a link of version 1 keeps its faults, its policy and its turn", async () => {
  await follow(await fixture("link-v1-faults.txt"));
  await expectKilledWorker(page);
  assert.equal(await page.getByLabel("Position").inputValue(), "3");
});

test("opening a link, and even editing it, leaves the visitor's draft alone", async () => {
  await press(page, "Files and export");
  await press(page, "New task file");
  await setSource(page, doing(`console.log("mine");`));
  await follow(linkOf({ source: doing(`console.log("theirs");`) }));
  await setSource(page, doing(`console.log("theirs, edited");`));
  await page.reload();
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "theirs, edited\n");
  await page.goto("about:blank");
  await page.goto(host.url);
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "mine\n");
});

test("a link that cannot be opened gets a message, and changes nothing", async () => {
  const good = linkOf({ source: race });
  const links = [
    [good.slice(0, -9), /damaged/],
    [`${good.slice(0, 60)}AAAA${good.slice(64)}`, /damaged/],
    ["v1.%%%", /damaged/],
    [linkOf({ source: 5 }), /damaged/],
    ["example=none", /does not have/],
    [good.replace("v1", "v2"), /newer Hocket/],
    [linkOf({ source: " ".repeat(20 << 20) }), /too large/],
    [linkOf({ source: randomBytes(100_000).toString("hex") }), /too large/],
  ];
  for (const [fragment, message] of links) {
    await page.goto(`${host.url}#${fragment}`);
    assert.match(await page.getByRole("alert").innerText(), message);
    await press(page, "Dismiss");
  }
  assert.equal(await page.getByRole("log").textContent(), "mine\n");
});

test("embedded in a frame, the page runs, stores nothing, and links to the full page", async () => {
  const notes = await newPage();
  await notes.route("**/notes.html", (route) =>
    route.fulfill({
      contentType: "text/html",
      body: `<iframe src="./?embed#${linkOf({ source: race })}" width="900" height="640"></iframe>`,
    }),
  );
  await notes.goto(`${host.url}notes.html`);
  const [, frame] = notes.frames();
  await settled(frame);
  assert.equal(await frame.getByRole("button", { name: "Examples" }).count(), 0);
  await frame.getByRole("textbox", { name: "Task file" }).fill(doing(`console.log("edited");`));
  await frame.getByRole("log").getByText("edited").waitFor();
  assert.equal(await frame.evaluate(() => localStorage.length), 0);
  assert.match(await frame.getByRole("link", { name: "Open in Hocket" }).getAttribute("href"), /\/#v1\./);
  await notes.close();
});

async function returnWith(stored) {
  const localStorage = Object.entries(JSON.parse(await fixture(stored))).map(([name, value]) => ({
    name,
    value: JSON.stringify(value),
  }));
  return visit({ storageState: { cookies: [], origins: [{ origin: new URL(host.url).origin, localStorage }] } });
}

test("a draft and the theme stored by version 1 open whole", async () => {
  const returning = await returnWith("storage-v1.json");
  assert.equal(await returning.getByRole("log").textContent(), "kept 4\n");
  assert.equal(await returning.getByLabel("Seed", { exact: true }).inputValue(), "9");
  assert.equal(await returning.evaluate(() => document.documentElement.style.colorScheme), "dark");
  await returning.close();
});

test("faults, a token and a challenge's progress stored by version 1 open whole", async () => {
  const returning = await returnWith("storage-v1-progress.json");
  await expectKilledWorker(returning);
  await press(returning, "Examples");
  assert.equal(await returning.locator('.tile:has([data-example="last-ticket"]) .badge').innerText(), "broken");
  await returning.locator(".tile", { hasText: "// My attempt" }).getByRole("heading").getByRole("button").click();
  assert.match(await settled(returning), /sold twice/);
  await returning.close();
});

test("the manual's async programs open in the playground", async () => {
  const reader = await visit();
  await reader.goto(`${host.url}manual/async.html`);
  await reader.getByRole("link", { name: "Open in the playground" }).first().click();
  await settled(reader);
  await press(reader, "Find bugs");
  assert.match(await settled(reader), /assertion failed/);
});
