import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { expectAccessible, hocket, openExample, openFile, press, scratch, settled, visit } from "./browser.mjs";

const page = await visit();
const panelOf = (on) => on.getByRole("tabpanel", { name: "Map/reduce" });
const panel = panelOf(page);
const stage = (task, place) => panel.getByRole("article", { name: task }).locator("ul").nth(place).locator("li");
const row = (table, name, on = page) =>
  panelOf(on)
    .getByRole("table", { name: table })
    .getByRole("row")
    .filter({ hasText: new RegExp(`^${name}`) });
const seek = (cursor) => page.getByLabel("Position").fill(String(cursor));
const output = () => page.getByRole("log").innerText();

async function drop(name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...bytes]],
  );
  await panel.dispatchEvent("drop", { dataTransfer });
}

test("the flow shows real keys and values at each stage, as far as the cursor", async () => {
  await openExample(page, "word-count");
  await panel.getByText("4 maps and 2 reduces done").waitFor();
  assert.equal(await stage("map 1", 0).first().innerText(), "One voice sings and one voice rests,");
  assert.deepEqual(await stage("map 1", 1).allInnerTexts(), ["one 1", "voice 1"]);
  await panel.getByLabel("More data").check();
  assert.ok((await stage("map 1", 2).allInnerTexts()).includes("2voice 4"));
  assert.ok((await stage("reduce 2", 0).allInnerTexts()).includes("voice 4, 2, 1"));
  assert.ok((await stage("reduce 2", 1).allInnerTexts()).includes("voice 7"));
  await expectAccessible(page);
  await seek(2);
  await panel.getByText("Mapping at 100 ms: 0 of 4 done").waitFor();
  assert.equal(await stage("reduce 2", 0).count(), 0);
});

test("a click kills a worker, the job recovers, and the share link keeps the fault", async () => {
  await openExample(page, "word-count");
  const healthy = await output();
  await seek(2);
  await press(page, "Kill worker 2");
  await settled(page);
  assert.match(await row("Workers", "worker 2").innerText(), /map 2\s+heartbeat 1 ms ago\s+dead/);
  await seek(await page.getByLabel("Position").getAttribute("max"));
  assert.match(await row("Workers", "worker 2").innerText(), /given up/);
  assert.match(await row("Tasks", "map 2").innerText(), /worker 2 \(lost\)\s+worker \d \(counts\)/);
  await press(page, "Slow worker 3");
  await settled(page);
  assert.match(await row("Tasks", "map 3").innerText(), /worker 3 \(stopped\)\s+backup on worker 1 \(counts\)/);
  assert.equal(await output(), healthy);

  await press(page, "Share");
  const shared = await visit({ url: await page.getByLabel("Link", { exact: true }).inputValue() });
  await page.keyboard.press("Escape");
  assert.match(await row("Tasks", "map 2", shared).innerText(), /lost/);
  await press(shared, "Undo: worker 2 killed at 101 ms");
  await settled(shared);
  assert.doesNotMatch(await row("Tasks", "map 2", shared).innerText(), /lost/);
  await shared.close();
});

test("a dropped file replaces the input, stays text, and is sent nowhere", async () => {
  await openExample(page, "word-count");
  const sent = [];
  page.context().on("request", (request) => request.postData() && sent.push(request.url()));
  await drop("mine.txt", Buffer.from("\uFEFFÉté <img src=x>\r\nété"));
  await panel.getByText("mine.txt:1").waitFor();
  await settled(page);
  assert.equal(await stage("map 1", 0).first().innerText(), "Été <img src=x>");
  assert.match(await output(), /été 2/);
  assert.deepEqual(sent, []);
  await drop("western.txt", Buffer.from("caf\xe9", "latin1"));
  assert.match(await page.getByRole("alert").innerText(), /western.txt: .*UTF-8/);
  await press(page, "Undo: input from mine.txt");
  await settled(page);
  assert.match(await output(), /voice 7/);
});

test("the trace of a real job, dropped on the panel, opens there and is not taken for input", async () => {
  writeFileSync(join(scratch, "text"), "a\nb\nb\n");
  await hocket("mapreduce", "--mapper=cat", "--reducer=uniq", "--split-size=4", "--trace=job.trace", "text");
  await drop("job.jsonl", readFileSync(join(scratch, "job.trace")));
  await panel.getByText("2 maps and 1 reduce done").waitFor();
  assert.match(await panel.getByRole("article", { name: "reduce 1" }).innerText(), /2 keys\s+2 results/);
  assert.equal(await panel.getByRole("button", { name: /Kill/ }).count(), 0);
});

test("a trace with notes of version 1 opens", async () => {
  await openFile(page, "old.trace", readFileSync(new URL("testdata/mapreduce-1.trace", import.meta.url)));
  await panel.getByText("2 maps and 1 reduce done").waitFor();
  assert.match(await row("Tasks", "map 1").innerText(), /worker 1 \(lost\)\s+worker 2 \(counts\)/);
  assert.deepEqual(await stage("reduce 1", 0).allInnerTexts(), ["a 1, 1"]);
});
