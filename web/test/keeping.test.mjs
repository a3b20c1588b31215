// The page loses no work.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { hocket, host, openExample, openFile, press, save, scratch, setSource, settled, visit } from "./browser.mjs";
import { doing, hello } from "./programs.mjs";

const page = await visit();
const saying = (text) => doing(`console.log("${text}");`);
const printed = async (on = page) => (await on.getByRole("log").textContent()).trimEnd();
const drafts = () =>
  page.evaluate(() =>
    Object.entries(localStorage)
      .filter(([key]) => key.includes(".draft."))
      .map(([, draft]) => /log\("(.*)"/.exec(JSON.parse(draft).document.source)[1])
      .sort(),
  );

async function reload() {
  await page.reload();
  return settled(page);
}

async function startAfresh() {
  await page.evaluate(() => localStorage.clear());
  await openFile(page, "mine.js", hello);
}

test("two tabs on one draft both keep their text, whatever is done in the older one", async () => {
  await startAfresh();
  await setSource(page, saying("first"));
  const other = await page.context().newPage();
  await other.goto(host.url);
  await settled(other);
  await setSource(other, saying("second"));
  await page.bringToFront();
  await page.getByRole("textbox", { name: "Task file" }).press("ControlOrMeta+z");
  await settled(page);
  assert.deepEqual([await printed(), await drafts()], ["hello", ["second"]]);

  await press(page, "Examples");
  await page.locator(".tile").first().getByRole("heading").click();
  await page.getByRole("log").getByText("second").waitFor();
  await setSource(other, saying("third"));
  await press(page, "Another seed");
  assert.deepEqual(await drafts(), ["second", "third"]);
  await setSource(page, saying("fourth"));
  await setSource(other, saying("fifth"));
  assert.deepEqual(await drafts(), ["fifth", "fourth"]);
  await other.close();
});

test("a deleted draft stays deleted", async () => {
  await startAfresh();
  await setSource(page, saying("doomed"));
  await press(page, "Examples");
  page.once("dialog", (question) => question.accept());
  await press(page, "Delete the draft of mine.js");
  await press(page, "Close");
  await press(page, "Another seed");
  await settled(page);
  assert.deepEqual([await printed(), await drafts()], ["hello", []]);
});

test("an opened file outlasts a reload, and is saved with its line ends and byte-order mark", async () => {
  const windows = `\uFEFF${saying("été").replaceAll("\n", "\r\n")}`;
  await openFile(page, "windows.js", windows);
  await reload();
  assert.equal(await save(page, "Save task file"), windows);
  await setSource(page, saying("hiver"));
  assert.equal(await save(page, "Save task file"), windows.replace("été", "hiver"));
});

test("a stopped run is saved as a whole trace, which outlasts a reload at its turn", async () => {
  await page.getByRole("textbox", { name: "Task file" }).fill(doing("while (true) yield;"));
  await page
    .getByRole("status")
    .getByText(/^Running.*turns/)
    .waitFor();
  await press(page, "Stop");
  const trace = await save(page, "Save trace");
  assert.equal(trace.trimEnd().split("\n").map(JSON.parse).at(-1).op, "interrupted");

  await openFile(page, "stopped.trace", trace);
  await page.getByLabel("Position").fill("7");
  await page.waitForFunction(
    () =>
      new Promise((resolve) => {
        indexedDB.open("hocket.1").onsuccess = ({ target: { result } }) => {
          result.transaction("attachments").objectStore("attachments").count().onsuccess = resolve;
        };
      }),
  );
  assert.match(await reload(), /^stopped.trace: The run was stopped/);
  assert.equal(await page.getByLabel("Position").inputValue(), "7");
});

async function share() {
  await press(page, "Share");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  const told = await page.getByRole("dialog").innerText();
  await press(page, "Close");
  return { link, told };
}

async function giveInput(name, text) {
  await page.getByLabel("Input files").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await page.getByRole("button", { name: `Undo: input from ${name}` }).waitFor();
  await settled(page);
}

test("an example's parameters, input file and faults outlast a reload, and go into a link", async () => {
  await openExample(page, "word-count");
  await page.getByLabel("Value of workers").fill("5");
  await page.getByLabel("Value of workers").press("ControlOrMeta+Enter");
  await giveInput("mine.txt", "Don’t stop\ndon't go\n");
  await page.getByRole("button", { name: "Kill worker 1" }).dblclick();
  await settled(page);
  const expectAll = async () => {
    assert.match(await printed(), /^don't 2\n/);
    assert.equal(await page.getByLabel("Value of workers").inputValue(), "5");
    await page.getByRole("button", { name: "Undo: input from mine.txt" }).waitFor();
    assert.equal(await page.getByRole("button", { name: /^Undo: worker/ }).count(), 1);
  };
  await reload();
  await expectAll();
  const { link } = await share();
  await openExample(page, "pipe");
  await page.goto(link);
  await page.getByRole("log").getByText("don't").waitFor();
  await expectAll();
});

test("an input file that is too large for a link is missed aloud, on both sides", async () => {
  await giveInput("large.txt", randomBytes(90_000).toString("hex"));
  const { link, told } = await share();
  assert.match(told, /large.txt is not in this link/);
  await page.goto(link);
  assert.match(await page.getByRole("note").innerText(), /made with large.txt, which did not come with it/);
  await giveInput("large.txt", "found");
  assert.equal(await page.getByRole("note").count(), 0);
});

test("a parameter that stops the program keeps its control", async () => {
  await openExample(page, "pipe");
  await page.getByRole("textbox", { name: "Task file" }).press("ControlOrMeta+End");
  await page.keyboard.insertText("// mine");
  await page.getByLabel("Value of capacity").fill("1.5");
  await page.getByLabel("Value of capacity").press("ControlOrMeta+Enter");
  assert.match(await settled(page), /1\.5/);
  assert.match(await reload(), /1\.5/);
  assert.equal(await page.getByLabel("Value of capacity").inputValue(), "1.5");
  await press(page, "Reset parameters");
  assert.match(await settled(page), /^finished/);
});

test("every draft that the browser refuses gets a warning, until there is room again", async () => {
  await startAfresh();
  await page.evaluate(() => {
    for (let size = 1 << 22, n = 0; size >= 1; n++) {
      try {
        localStorage.setItem(`filler ${n}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  page.once("dialog", (question) => question.accept());
  for (const name of ["one", "two"]) {
    await openFile(page, `${name}.js`, hello);
    assert.equal(await page.getByRole("note").count(), 0);
    await setSource(page, saying(name));
    assert.match(await page.getByRole("note").innerText(), /will not keep your draft/);
  }
  await page.evaluate(() => localStorage.clear());
  await setSource(page, saying("three"));
  assert.deepEqual([await page.getByRole("note").count(), await drafts()], [0, ["three"]]);
});

test("a file over the engine's limit is refused in its words, and the notice goes with the next edit", async () => {
  const large = `//${"x".repeat(32 << 20)}`;
  await writeFile(join(scratch, "large.js"), large);
  assert.match((await hocket("run", "large.js")).stderr, /32 MiB/);
  await page.getByLabel("Trace or task file").setInputFiles(join(scratch, "large.js"));
  assert.match(await page.getByRole("alert").innerText(), /32 MiB/);
  await page.getByRole("textbox", { name: "Task file" }).fill(hello);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("deleting the draft of an open file keeps its line ends and byte-order mark", async () => {
  const own = await visit();
  const text = `\uFEFF${saying("first").replaceAll("\n", "\r\n")}`;
  await openFile(own, "windows.js", text);
  await setSource(own, saying("second"));
  await press(own, "Drafts");
  own.once("dialog", (question) => question.accept());
  await press(own, "Delete the draft of windows.js");
  await press(own, "Close");
  assert.equal(await save(own, "Save task file"), text);
});

test("edits that the browser will not store are dropped only after a question", async () => {
  const own = await visit();
  await own.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await setSource(own, saying("precious"));
  own.once("dialog", (question) => question.dismiss());
  await openExample(own, "round-robin");
  assert.equal(await printed(own), "precious");
  own.once("dialog", (question) => question.accept());
  await openExample(own, "round-robin");
  assert.notEqual(await printed(own), "precious");
});
