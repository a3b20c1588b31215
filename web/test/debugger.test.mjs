import assert from "node:assert/strict";
import { test } from "node:test";
import { press, save, setSource, settled, visit } from "./browser.mjs";
import { deadlock, doing, jobs, race, tally } from "./programs.mjs";

const page = await visit();
const position = page.getByLabel("Position");
const tab = (name) => page.getByRole("tab", { name }).click();
const card = async (title) => {
  const text = await page
    .locator(".panel:visible .card", { has: page.getByRole("heading", { name: title }) })
    .innerText();
  return text.split("\n").slice(1).join(" ").replace(/\s+/g, " ").trim();
};

test("clicking a turn marks its source line and its output", async () => {
  await setSource(page, race);
  const canvas = page.locator(".lanes canvas");
  const { width } = await canvas.boundingBox();
  for (let x = 80; x < width; x += 20) {
    await canvas.hover({ position: { x, y: 50 } });
    if ((await page.locator(".tooltip:visible", { hasText: "ann: set total = 1" }).count()) === 0) continue;
    await canvas.click({ position: { x, y: 50 } });
    break;
  }
  assert.equal(await position.inputValue(), "4");
  assert.equal(await page.locator(".current-line").innerText(), "  yield* total.set(seen + 1);");
  assert.equal(await page.locator(".log .current").textContent(), "ann saw 0\n");
  assert.equal(await page.locator(".log .later").textContent(), "bob saw 1\n");
});

test("stepping forwards and backwards shows the state of each turn", async () => {
  assert.equal(await card("Shared values"), "total 1 set by ann in turn 4");
  await press(page, "Step back");
  assert.equal(await card("Shared values"), "total 0");
  assert.equal(await card("Ready queue"), "ann bob");
  assert.match(await card("Tasks"), /^ann ready line 4 bob ready line 9 audit waiting .*ann.* line 11$/);
  await page.locator(".lanes").press("Home");
  assert.equal(await card("Ready queue"), "ann bob audit");
  await page.locator(".lanes").press("ArrowRight");
  assert.equal(await card("Ready queue"), "bob audit ann");
});

test("playing goes to the end, and stops there", async () => {
  await page.getByLabel("Speed").selectOption("100");
  await press(page, "Play");
  await page.getByRole("button", { name: "Be the scheduler" }).waitFor();
  assert.equal(await position.inputValue(), await position.getAttribute("max"));
  assert.equal(await page.getByRole("button", { name: "Pause" }).count(), 0);
});

test("picking turns by hand loses an update", async () => {
  await press(page, "Be the scheduler");
  for (const [done, name] of ["bob", "bob", "bob", "ann"].entries()) {
    await press(page, name);
    await page.getByText(`Give turn ${done + 2} to`).waitFor();
  }
  assert.match(await settled(page), /an update was lost/);
  await page.getByLabel("Schedule").first().selectOption("Round-robin");
  assert.doesNotMatch(await settled(page), /lost/);
});

test("timers, channel contents, holders and waiters", async () => {
  await setSource(
    page,
    `import { channel, mutex, sleep, task } from "hocket";
const box = channel(2, "box"), door = mutex("door");
task(function* () { yield* door.lock(); yield* box.send(7); yield* box.send(8); yield* sleep(50); yield* door.unlock(); }, { name: "a" });
task(function* () { yield* door.lock(); yield* box.recv(); yield* door.unlock(); }, { name: "b" });
task(function* () { for (let i = 0; i < 4; i++) yield; }, { name: "c" });`,
  );
  await position.fill("8");
  assert.equal(await card("Locks"), "door held by a waiting b");
  assert.equal(await card("Channels"), "box 7 8 2 of 2");
  assert.equal(await card("Timers"), "The clock is at 0 ms. a at 50 ms in 50 ms");
  await press(page, "Go to the end");
  assert.equal(await card("Channels"), "box 8 1 of 2");
});

test("the task that failed the run is shown as failed, at its line", async () => {
  await setSource(page, race.replace("=== 2", "=== 3"));
  assert.match(await card("Tasks"), /audit failed line 13$/);
});

test("the turn that breaks an invariant is drawn as a failure", async () => {
  const fillsOf = async (bound) => {
    const checked = `${race.replace("assert,", "assert, invariant,")}invariant(() => total.peek() < ${bound});`;
    await setSource(page, checked);
    return (await save(page, "Export timeline as SVG")).match(/<rect[^>]*>/g).join();
  };
  const failure = /#bf2432|191, 36, 50/;
  assert.doesNotMatch(await fillsOf(3), failure);
  assert.match(await fillsOf(2), failure);
});

test("a deadlock draws its cycle", async () => {
  assert.match(await setSource(page, deadlock), /deadlock/i);
  assert.equal(
    await page.locator(".deadlock:visible").getAttribute("aria-label"),
    "writer waits for pen; pen is held by drawer; drawer waits for ink; ink is held by writer",
  );
});

test("each bar of the histogram opens a schedule with that outcome", async () => {
  await setSource(page, tally);
  await press(page, "Find bugs");
  assert.match(await settled(page), /^no schedule fails.*, with 3 different outcomes$/);
  assert.match(await page.locator(".status-details").innerText(), /if one of the outcomes is wrong/);
  assert.deepEqual(await page.locator(".histogram code").allInnerTexts(), ["2", "3", "4"]);
  for (const total of [3, 4]) {
    await tab("Search");
    await page
      .locator(".histogram button")
      .nth(total - 2)
      .click();
    await settled(page);
    await tab("State");
    assert.match(await card("Shared values"), new RegExp(`^total ${total} `));
  }
});

test("a search shows progress, and a stopped one is inconclusive", async () => {
  await setSource(
    page,
    `import { task } from "hocket";\nlet n = 0;\nfor (let i = 0; i < 9; i++) task(function* () { for (let k = 0; k < 9; k++) yield void n++; });`,
  );
  await press(page, "Find bugs");
  await page
    .getByRole("status")
    .getByText(/Searching… [1-9]/)
    .waitFor();
  await press(page, "Stop");
  assert.match(await settled(page), /^Stopped after [1-9]/);
  assert.match(await page.locator(".search-summary").innerText(), /^inconclusive/);
});

test("a search that cannot finish reduces, and a failure names its race", async () => {
  const clients = (key) => `import { assert, remote } from "hocket";
const rows = {};
const db = remote({
  get: (key) => rows[key] ?? 0,
  set: (key, n) => void (rows[key] = n),
});
await Promise.all([..."abcdef"].map(async (id) => db.set(${key}, (await db.get(${key})) + 1)));
assert(Object.is(rows.a, ${key === "id" ? 1 : 6}));`;
  await setSource(page, clients("id"));
  await tab("Search");
  await page.getByLabel("Budget").selectOption("60 s");
  await press(page, "Find bugs");
  assert.match(await settled(page), /^no schedule fails.*stood for all/);
  await setSource(page, clients('"a"'));
  await press(page, "Find bugs");
  await settled(page);
  await tab("Search");
  assert.match(await page.getByText(/^The race:/).innerText(), /reads the property a before .*4 and .*5$/);
});

test("a search of a file that does not compile gives the error", async () => {
  await setSource(page, doing("const = 1;"));
  await press(page, "Find bugs");
  assert.match(await settled(page), /:3/);
});

test("a short run with a pool is drawn in turns, and a long one in time", async () => {
  for (const [length, pressed] of [
    [2, "Turns"],
    [15, "Time"],
  ]) {
    await setSource(
      page,
      `import { pool, sleep, task } from "hocket";
task(() => pool({ workers: 1 }).map(Array(${length}).fill(5), (ms) => sleep(ms)));`,
    );
    assert.equal(await page.locator('.segments [aria-pressed="true"]').innerText(), pressed);
  }
});

test("the processor shows mean times, and a lane for the core", async () => {
  for (const [policy, mean] of [
    ["first-come", "110 ms"],
    ["shortest-job", "50 ms"],
  ]) {
    await setSource(page, jobs(policy));
    assert.equal(await page.locator(".means dd:visible").first().innerText(), mean);
  }
  assert.match(await page.locator(".lanes canvas").getAttribute("aria-label"), /^4 lanes/);
  assert.equal(await page.getByRole("button", { name: "Time", exact: true }).getAttribute("aria-pressed"), "true");
});
