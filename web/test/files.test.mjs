import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { hocket, openFile, press, save, scratch, setSource, settled, visit } from "./browser.mjs";
import { race } from "./programs.mjs";

const page = await visit();
const chooser = page.getByLabel("Trace or task file");
const summary = () => page.locator(".lanes canvas").getAttribute("aria-label");
const header = `{"format":"hocket-trace","version":1,"file":"made"}\n`;

async function refusal(name, content) {
  await chooser.setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
  const message = await page.getByRole("alert").innerText();
  await press(page, "Dismiss");
  return message;
}

test("the timeline exports as SVG, and the trace for Perfetto", async () => {
  await setSource(page, race.replace('name: "bob"', 'name: "<b&\\0>"'));
  const texts = await page.evaluate(
    (picture) =>
      [...new DOMParser().parseFromString(picture, "image/svg+xml").querySelectorAll("svg > text")].map(
        (text) => text.textContent,
      ),
    await save(page, "Export timeline as SVG"),
  );
  for (const text of ["ann", "<b& >", "audit", "get"])
    assert.ok(
      texts.some((found) => found.startsWith(text)),
      `${text} in ${texts}`,
    );
  const { traceEvents } = JSON.parse(await save(page, "Export for Perfetto"));
  const arrowEnds = traceEvents.filter(({ ph }) => ph === "f");
  assert.deepEqual(new Set(arrowEnds.map(({ bp }) => bp)), new Set(["e"]));
  assert.ok(traceEvents.some(({ ph, args }) => ph === "M" && args.name.includes("audit")));
});

test("zooming in shows fewer turns, and fitting shows them all again", async () => {
  const whole = await save(page, "Export timeline as SVG");
  await press(page, "Zoom in");
  assert.ok((await save(page, "Export timeline as SVG")).split("<rect").length < whole.split("<rect").length);
  await press(page, "Zoom to fit");
  assert.equal(await save(page, "Export timeline as SVG"), whole);
});

test("a trace from the command line opens with its source, also after a trip through Windows", async () => {
  await writeFile(join(scratch, "race.js"), race);
  const { stdout } = await hocket("run", "race.js", "--trace", "race.trace");
  const trace = await readFile(join(scratch, "race.trace"), "utf8");
  for (const content of [trace, `\uFEFF${trace.trimEnd().replaceAll("\n", "\r\n")}`]) {
    assert.match(await openFile(page, "race.trace", content), /^race.trace: /);
    assert.equal(await page.getByRole("log").textContent(), stdout);
    await page.getByLabel("Position").fill("1");
    assert.match(await page.locator(".current-line").innerText(), /total.get/);
  }
});

test("a real run's trace gets a lane for each worker", async () => {
  await openFile(page, "jobs.trace", await readFile(new URL("testdata/real-v1.trace", import.meta.url)));
  assert.match(await summary(), /^2 lanes/);
  await page.getByRole("tab", { name: "State" }).click();
  await page.getByLabel("Position").fill("4");
  assert.match(await page.locator("#panel-state").innerText(), /gzip a.*gzip b.*2 busy, queue 1/s);
});

test("a file that cannot be opened gets a message; a cut trace shows what it has", async () => {
  assert.match(await refusal("notes.txt", "hello"), /^notes.txt: It is neither/);
  for (const encoding of ["latin1", "utf16le"]) {
    assert.match(await refusal("old.ts", Buffer.from('\uFEFFconsole.log("café");', encoding)), /^old.ts: .*UTF-8/);
  }
  assert.match(await refusal("next.trace", header.replace("1", "2")), /version 2/);
  assert.match(await summary(), /^2 lanes/);
  assert.match(await refusal("cut.trace", `${header}{"kind":"spawn","task":1}\n{"kind":"tu`), /Line 3 .* cut short/);
  assert.match(await summary(), /^1 lane/);
});

test("a task file that does not compile shows no timeline of the file before it", async () => {
  assert.match(await openFile(page, "broken.js", "const = 1;"), /^broken.js:1/);
  assert.match(await summary(), /^0 lanes/);
  await setSource(page, race);
  await setSource(page, `${race}const = 1;`);
  assert.match(await summary(), /^3 lanes/);
});

test("a million turns do not freeze the page", async () => {
  const lines = [header];
  for (let task = 1; task <= 4; task++) lines.push(`{"kind":"spawn","task":${task},"name":"t${task}"}\n`);
  for (let turn = 0; turn < 1e6; turn++) {
    const task = (turn % 4) + 1;
    const print = turn % 10 === 9 ? `{"kind":"print","task":${task},"text":"turn ${turn + 1}"}\n` : "";
    lines.push(`{"kind":"turn","task":${task}}\n${print}{"kind":"yield","task":${task}}\n`);
  }
  await writeFile(join(scratch, "long.trace"), lines.join(""));
  await chooser.setInputFiles(join(scratch, "long.trace"));
  await page.getByRole("img", { name: "4 lanes, 1,000,000 turns" }).waitFor();
  await settled(page);

  // What is drawn and listed is bounded by the screen, whatever the length of the run.
  assert.ok((await save(page, "Export timeline as SVG")).split("<rect").length < 4 * 3 * page.viewportSize().width);
  await page.getByLabel("Position").fill("500001");
  await press(page, "Step back");
  assert.equal(await page.locator(".log .current").textContent(), "turn 500000\n");
  assert.equal(await page.locator(".log > div").count(), 1000);
});

test("a file is known by what is in it", async () => {
  const line = '10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5 0.120\n';
  for (const content of [line.repeat(3), "start,duration\n0,5\n1,5\n", Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0])]) {
    await chooser.setInputFiles({ name: "requests.txt", mimeType: "text/plain", buffer: Buffer.from(content) });
    await page.getByRole("dialog", { name: /How many workers/ }).waitFor();
    await press(page, "Close");
  }
  assert.match(await refusal("catalog.txt", "name,price\napple,3\npear,4\n"), /nor a log with times in it/);
  for (const name of ["quiz.cjs", "changelog.txt"]) {
    await openFile(page, name, `const word = "${name}";\nconsole.log(word);`);
    assert.equal(await page.getByRole("log").textContent(), `${name}\n`);
  }
});
