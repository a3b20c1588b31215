import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { expectAccessible, hocket, listen, press, scratch, visit } from "./browser.mjs";

const page = await visit();
const dialog = page.getByRole("dialog");

async function drop(on, files) {
  const dataTransfer = await on.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of entries) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]),
  );
  await on.dispatchEvent("main", "drop", { dataTransfer });
}

test("the gallery's sample gives the command line's report, to the last digit", async () => {
  await press(page, "Examples");
  await press(page, "Size a pool from a log");
  await dialog.getByText("19 workers is the smallest pool that meets wait.p99<200ms").waitFor();
  await dialog
    .getByRole("img", { name: /^Load over time/ })
    .locator("canvas")
    .waitFor();
  await dialog
    .getByRole("img", { name: /^wait.p99 against workers/ })
    .locator("canvas")
    .waitFor();
  await expectAccessible(page);

  const download = page.waitForEvent("download");
  await press(page, "Save as JSON");
  const saved = JSON.parse(await readFile(await (await download).path(), "utf8"));
  await writeFile(join(scratch, "sample.csv"), (await hocket("size", "--sample")).stdout);
  const flags = ["--at", "time", "--took", "ms", "--unit", "ms", "--target", "wait.p99<200ms", "--json"];
  assert.deepEqual(saved, JSON.parse((await hocket("size", "sample.csv", ...flags)).stdout));

  await dialog.getByLabel("Scale").fill("2");
  await dialog.getByText("The settings have changed").waitFor();
  await page.keyboard.press("Escape");
});

test("a dropped table is previewed as text, and what is unclear in it is asked", async () => {
  const rows = "Report\n<b>id</b>;created;took\n1;01/02/2026 09:00:00.0;0,5\n2;01/02/2026 09:00:00.1;0,5\n3;?;1\n";
  await drop(page, { "jobs.csv": rows });
  await dialog.getByRole("columnheader", { name: "<b>id</b>" }).waitFor();
  assert.equal(await dialog.getByLabel("Arrival").inputValue(), "created");
  await dialog.getByLabel(/^Unit/).selectOption("s");
  await press(page, "Size");
  await dialog.getByText("could have its day or its month first; set “Date order” to dmy or mdy").waitFor();
  await dialog.getByLabel("Date order").selectOption("dmy");
  await press(page, "Size");
  await dialog.getByText("2 workers is the smallest pool that meets wait.p99<200ms (1 row left out)").waitFor();
  await dialog.getByText("jobs.csv:5:").waitFor();
  await page.keyboard.press("Escape");
});

test("rotated access logs are read together, also under hocket play", async (t) => {
  const line = (end) => `::1 - - [14/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "-" 0.900 ${end}\n`;
  const files = { "access.log": line("1773478800.900"), "access.log.1.gz": gzipSync(line("1773478800.950")) };
  const { server, url } = await listen(["play"]);
  t.after(() => server.kill());
  for (const on of [page, await visit({ url })]) {
    await drop(on, files);
    await on.getByText("2 workers is the smallest pool").waitFor();
  }
});

test("an access log that does not name its duration is asked for its format", async () => {
  const line = (path) => `::1 - - [14/Mar/2026:09:00:00 +0000] "GET ${path} HTTP/1.1" 200 5 3000000 412 4654\n`;
  await drop(page, { "apache.log": line("/api/<b>") + line("/api/b") + line("/logo.png") });
  await dialog.getByText(/1: 3000000\s+2: 412\s+3: 4654\s+copy .* to “Log format”, .* place in “Duration”/).waitFor();
  await dialog.getByLabel("Log format").fill('LogFormat "%h %l %u %t \\"%r\\" %>s %b %D %I %O" timed');
  await dialog.getByLabel("Keep rows").fill("path=/api/*, status!=404");
  await press(page, "Size");
  await dialog.getByText("2 workers is the smallest pool").waitFor();
  await dialog.getByText(/^apache.log:1: .*api.<b>/).waitFor();
  await dialog.getByText("arrived at 2026-03-14 09:00:00.000 UTC (%t), took 3s (%D)").waitFor();
  assert.doesNotMatch(await dialog.innerText(), /--(?!log-msec)[a-z]/);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
});

test("a Windows-1252 header is read once its encoding is chosen, and zstd is refused", async () => {
  await drop(page, { "jobs.csv": Buffer.from("time,durée ms\n09:00:00.0,500\n09:00:00.1,500\n", "latin1") });
  await dialog.getByText("set “Encoding” to windows-1252").waitFor();
  await dialog.getByLabel("Encoding").selectOption("windows-1252");
  await dialog.getByRole("columnheader", { name: "durée ms" }).waitFor();
  await press(page, "Size");
  await dialog.getByText("took 500ms (durée ms)").waitFor();
  await page.keyboard.press("Escape");

  await drop(page, { "access.log.zst": Buffer.from("28b52ffd0458090000781f", "hex") });
  await dialog.getByText("access.log.zst is a zstd file, which the page cannot read").waitFor();
  await page.keyboard.press("Escape");
});
