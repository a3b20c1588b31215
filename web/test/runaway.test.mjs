import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { host, newPage, press, setSource, settled, visit } from "./browser.mjs";
import { isEngine } from "./host.mjs";
import { doing, hello } from "./programs.mjs";

const page = await newPage();
await page.clock.install();
await page.goto(host.url);
await settled(page);
await setSource(page, hello);

async function start(source) {
  await page.getByRole("textbox", { name: "Task file" }).fill(source);
  await press(page, "Run");
}

// Whatever went wrong, the next run works.
afterEach(async () => {
  await setSource(page, hello);
  assert.equal(await page.getByRole("log").textContent(), "hello\n");
});

test("small reruns share one worker", async () => {
  const [first] = page.workers();
  for (let i = 0; i < 3; i++) await setSource(page, doing(`console.log(${i});`));
  assert.deepEqual(page.workers(), [first]);
});

test("the engine works without Request.body, which Firefox lacks", async () => {
  await page.workers()[0].evaluate(() => delete Request.prototype.body);
  assert.match(await setSource(page, hello), /^finished/);
});

test("a loop that never yields ends in a message", async () => {
  assert.match(await setSource(page, doing("while (true) {}")), /yield/);
});

test("Stop ends a long run and keeps what it has shown; Run restarts one", async () => {
  await start(doing(`console.log("begun"); while (true) yield;`));
  await page.getByRole("log").getByText("begun").waitFor();
  await press(page, "Stop");
  assert.equal(await settled(page), "Stopped.");
  assert.ok(Number(await page.getByLabel("Position").inputValue()) > 100);
  await press(page, "Run");
  await page.getByRole("status").getByText("Running").waitFor();
});

test("the watchdog ends a regular expression that backtracks", async () => {
  await start(doing(`/^(a+)+(?=b)/.test("a".repeat(60));`));
  while ((await page.locator("main[data-idle]").count()) === 0) await page.clock.fastForward(1000);
  assert.match(await settled(page), /no progress/);
});

test("runaway memory ends in a message", async () => {
  assert.match(await setSource(page, doing(`const all = []; for (;;) all.push(new ArrayBuffer(2e8));`)), /memory/);
});

test("a crash of the engine ends in a message", async () => {
  await start(doing("while (true) yield;"));
  await page.getByRole("status").getByText("turns").waitFor();
  await page
    .workers()
    .at(-1)
    .evaluate(() => setTimeout(() => new WebAssembly.Instance()));
  assert.match(await settled(page), /crashed/);
});

test("a failed download of the engine is reported, and Run tries again", async () => {
  const { read } = host;
  host.read = (path) => read(isEngine(path) ? "missing" : path);
  const visitor = await visit();
  assert.match(await setSource(visitor, hello), /could not be loaded \(status 404\)/);
  host.read = read;
  await setSource(visitor, hello);
  assert.equal(await visitor.getByRole("log").textContent(), "hello\n");
  await visitor.close();
});
