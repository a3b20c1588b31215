// What an editor makes of the folder that `hocket init` writes.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const hocket = (...args) => execFileSync(join(root, "bin/hocket"), args, { encoding: "utf8", stdio: "pipe" });

/** Runs tsc on a new folder that also holds `files`. */
function check(files, ...flags) {
  const folder = mkdtempSync(join(tmpdir(), "hocket-init-"));
  try {
    hocket("init", folder);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const tsc = join(root, "web/node_modules/.bin/tsc");
    const { status, stdout } = spawnSync(tsc, flags, { cwd: folder, encoding: "utf8" });
    return { passed: status === 0, errors: stdout };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const clean = { passed: true, errors: "" };

test("tsc accepts the starter file and every example of the gallery", () => {
  const names = Array.from(hocket("examples").matchAll(/^ {2}(\S+)/gm), (match) => match[1]);
  assert.ok(names.includes("lost-update"));
  assert.deepEqual(check(Object.fromEntries(names.map((name) => [`${name}.ts`, hocket("examples", name)]))), clean);
});

test("it accepts imports of other files, in TypeScript or JavaScript", () => {
  const main = `import { a } from "./a.ts"; import { b } from "./b.js"; console.log(a + b, performance.now());`;
  assert.deepEqual(check({ "main.ts": main, "a.ts": "export const a = 1;", "b.js": "export const b = 2;" }), clean);
});

test("the types also fit into a project for the browser", () => {
  assert.deepEqual(check({}, "--lib", "es2023,dom"), clean);
});

test("it rejects wrong types, and what a task file does not have", () => {
  const { passed, errors } = check({
    "wrong.ts": `import { shared, sleep, task } from "hocket";
      task(function* () {
        yield* sleep("soon");
        const text: string = yield* shared(1).get();
        setTimeout(() => {}, 1);
      });`,
  });
  assert.equal(passed, false);
  assert.deepEqual(errors.match(/^\S+\(\d+/gm), ["wrong.ts(3", "wrong.ts(4", "wrong.ts(5"]);
});
