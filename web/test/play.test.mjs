// The page under Hocket's own servers: as ./build.sh makes it, and as a plain `go install` does.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { promisify } from "node:util";
import {
  expectAccessible,
  hocket,
  host,
  listen,
  openExample,
  press,
  scratch,
  setSource,
  settled,
  visit,
} from "./browser.mjs";
import { root } from "./host.mjs";
import { doing, race } from "./programs.mjs";

const file = join(scratch, "race.js");
beforeEach(() => writeFile(file, race));

async function start(t, binary, ...args) {
  const { server, url } = await listen(args, binary);
  t.after(() => server.kill());
  return { page: await visit({ url }), server };
}

async function play(t, binary, given = file) {
  const { page, server } = await start(t, binary, "play", given);
  assert.equal(await page.getByRole("log").textContent(), "ann saw 0\nbob saw 1\n");
  assert.deepEqual(page.workers(), []);
  return { page, server };
}

test("the full page opens the given file, keeps edits also when the file changes, and tells when the server is gone", async (t) => {
  const { page, server } = await play(t, join(root, "bin/hocket"));
  assert.equal(await page.locator(".cm-editor").count(), 1);
  await setSource(page, doing(`console.log("edited");`));
  await page.reload();
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "edited\n");
  await writeFile(file, doing(`console.log("saved");`));
  await page.reload();
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "edited\n");
  assert.match(await page.getByRole("note").innerText(), /race.js has changed on disk/);
  await press(page, "Load from disk");
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "saved\n");

  await new Promise((ended) => server.on("exit", ended).kill());
  await press(page, "Run");
  assert.match(await settled(page), /connection to hocket play broke/);
});

test("the page follows the file and its imports on disk, and says when it has edits of its own", async (t) => {
  const library = join(scratch, "library.js");
  const main = `import "./library.js";\nconsole.log("main");\n`;
  await Promise.all([writeFile(file, main), writeFile(library, race)]);
  const { page } = await start(t, join(root, "bin/hocket"), "play", file);
  const printed = (text) => page.getByRole("log").getByText(text).waitFor();
  await press(page, "Find bugs");
  assert.match(await settled(page), /an update was lost/);
  await writeFile(library, doing(`console.log("mended");`));
  await printed("mended");
  assert.match(await settled(page), /^finished/);
  await writeFile(file, main.replace('"main"', '"saved"'));
  await printed("saved");
  assert.match(await page.getByRole("textbox", { name: "Task file" }).innerText(), /saved/);
  assert.equal(await page.getByRole("note").count(), 0);

  await setSource(page, main.replace('"main"', '"typed"'));
  assert.match(await page.getByRole("note").innerText(), /edits that are not in race.js/);
  await writeFile(file, `${main}const = 1;`);
  await page.getByRole("note").getByText("race.js has changed on disk").waitFor();
  await press(page, "Run");
  await settled(page);
  assert.equal(await page.getByRole("log").textContent(), "typed\nmended\n");
  await press(page, "Load from disk");
  assert.match(await settled(page), /^race.js:3/);
});

test("Share's command works for a file in a subfolder, and from a link with imports", async (t) => {
  await mkdir(join(scratch, "my app/src"), { recursive: true });
  await writeFile(join(scratch, "my app/race.js"), race);
  await writeFile(join(scratch, "my app/src/main.js"), `import "../race.js";\n`);
  const { page } = await start(t, join(root, "bin/hocket"), "play", "my app/src/main.js");
  const env = { PATH: `${join(root, "bin")}:${process.env.PATH}` };
  const inShell = (command, cwd) => promisify(execFile)("sh", ["-c", command], { cwd, env }).catch((error) => error);
  await press(page, "Find bugs");
  await settled(page);
  await press(page, "../race.js:13");
  assert.match(await page.locator(".imported [aria-current]").innerText(), /an update was lost/);
  await press(page, "Close");
  await press(page, "Share");
  assert.match((await inShell(await page.getByLabel("Command").inputValue(), scratch)).stderr, /an update was lost/);

  const other = await visit({ url: host.url + new URL(await page.getByLabel("Link").inputValue()).hash });
  await press(other, "Share");
  const download = other.waitForEvent("download");
  await press(other, "Save main.zip");
  await (await download).saveAs(join(scratch, "downloads/main.zip"));
  const command = await other.getByLabel("Command").inputValue();
  assert.match((await inShell(command, join(scratch, "downloads"))).stderr, /an update was lost/);

  await press(page, "Close");
  assert.match(await setSource(page, `import "./missing.js";`), /no such file/);
});

test("hocket serve hosts the static site, as ./build.sh serve has it do", async (t) => {
  const { page } = await start(t, join(root, "bin/hocket"), "serve", join(root, "dist"));
  await setSource(page, doing(`console.log(6 * 7);`));
  assert.equal(await page.getByRole("log").textContent(), "42\n");
  assert.equal(page.workers().length, 1);
});

test("a trace that is given opens with its source", async (t) => {
  await hocket("run", file, "--trace", "race.jsonl");
  const { page } = await play(t, join(root, "bin/hocket"), "race.jsonl");
  assert.match(await settled(page), /^race.jsonl: finished/);
  assert.match(await page.getByRole("textbox", { name: "Task file" }).innerText(), /an update was lost/);
});

test("a binary built without the bundle has a text area, and all the rest but charts", async (t) => {
  const binary = join(scratch, "plain");
  await promisify(execFile)("go", ["build", "-o", binary, "./cmd/hocket"], {
    cwd: root,
    env: { ...process.env, CGO_ENABLED: "0" },
  });
  const { page } = await play(t, binary);
  assert.equal(await page.locator("textarea").inputValue(), race);
  await press(page, "Find bugs");
  assert.match(await settled(page), /an update was lost/);
  assert.equal(await page.locator(".plain-numbers .problem").innerText(), "13");
  await expectAccessible(page);
  await setSource(page, doing(`console.log("edited");`));
  assert.equal(await page.getByRole("log").textContent(), "edited\n");

  await openExample(page, "how-many-workers");
  await page.getByText(/^2,000 done/).waitFor();
  await page.getByRole("tab", { name: "Sweep" }).click();
  await page.locator(".sweep").getByLabel("workers", { exact: true }).fill("9,20");
  await press(page, "Sweep");
  await page.getByRole("row", { name: /workers=20.*meets/ }).waitFor();
  assert.match(await page.locator(".sweep .chart").innerText(), /no charts/);
});
