import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { report, startWorker } from "./cloudflare.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const example = (name) => readFileSync(join(root, "examples", name), "utf8");
const timeout = 120_000;

// In miniflare the clock runs on. Stopped for good, it is at least as still as Cloudflare's.
const url = await startWorker("{ const at = Date.now(); Date.now = () => at; performance.now = () => at; }");

function post(route, body, headers) {
  return fetch(new URL(`api/${route}`, url), { method: "POST", body: JSON.stringify(body), headers });
}

async function answer(route, body) {
  const response = await post(route, body);
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return text.split("\n").filter(Boolean);
}

test("the Worker fits Cloudflare's 64 MiB, uncompressed", () => {
  const kibibytes = Number(/Total Upload: ([\d.]+) KiB/.exec(report)[1]);
  assert.ok(kibibytes < 64 * 1024, report);
});

test("it serves the page that calls the API", async () => {
  const page = await (await fetch(url)).text();
  assert.doesNotMatch(page, /data-wasm/);
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(page)[1], url));
  assert.match(script.headers.get("Content-Type"), /javascript/);
  assert.equal((await fetch(new URL("api/file", url))).status, 204);
  assert.equal((await fetch(new URL("absent", url))).status, 404);
});

test("runs side by side each give the command line's trace", { timeout }, async (t) => {
  const scratch = mkdtempSync(join(tmpdir(), "hocket-trace-"));
  t.after(() => rmSync(scratch, { recursive: true }));
  const compare = async (file) => {
    const trace = join(scratch, file);
    spawnSync(join(root, "bin/hocket"), ["run", join(root, "examples/basics", file), "--trace", trace]);
    const lines = await answer("run", { file, source: example(`basics/${file}`) });
    assert.deepEqual(lines.slice(0, -1), readFileSync(trace, "utf8").trimEnd().split("\n"));
  };
  await Promise.all(["pipe.ts", "philosophers.ts", "tokens.ts"].map(compare));
});

test("a search reports progress and spends its budget, though the clock stands still", { timeout }, async () => {
  const source = `import { task } from "hocket";
    let last; // every turn writes it, so that no schedule stands for another
    for (let i = 0; i < 8; i++) task(function* () { for (let n = 0; n < 8; n++) { last = i; yield; } });`;
  const lines = (await answer("explore", { source, budget: 500 })).map((line) => JSON.parse(line));
  assert.ok(lines[0].progress);
  assert.equal(lines.at(-1).report.verdict, "inconclusive");
});

test("a long turn gives signs of life, though the clock stands still", { timeout }, async () => {
  const source = `import { task } from "hocket"; task(function* () { for (let i = 0; i < 4e6; i++); });`;
  assert.match(await (await post("run", { source })).text(), /\n\n.*"verdict":"ok"/s);
});

test("a sweep ends with its report", { timeout }, async () => {
  const axes = [{ name: "workers", values: "12,13" }];
  const lines = await answer("sweep", { source: example("pools/how-many-workers.ts"), params: { jobs: 100 }, axes });
  assert.equal(JSON.parse(lines.at(-1)).report.points.length, 2);
});

test("a bad request is refused in words", { timeout }, async () => {
  const malformed = await post("run", { source: 1 });
  assert.equal(malformed.status, 400);
  assert.match(await malformed.text(), /not a run request/);
  assert.equal((await post("run", { source: "" }, { Origin: "http://localhost:1" })).status, 403);
  assert.match((await answer("run", { source: "task(" })).at(-1), /"verdict":"invalid"/);
});
