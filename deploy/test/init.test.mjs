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

/** Calls `use` with a new folder that also holds `files`. */
function inFolder(files, use) {
  const folder = mkdtempSync(join(tmpdir(), "hocket-init-"));
  try {
    hocket("init", folder);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function check(files, ...flags) {
  return inFolder(files, (cwd) => {
    const { status, stdout } = spawnSync(join(root, "web/node_modules/.bin/tsc"), flags, { cwd, encoding: "utf8" });
    return { passed: status === 0, errors: stdout };
  });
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

const modern = `import assert, { deepEqual } from "node:assert/strict";
  import { EventEmitter, once } from "node:events";
  import { setInterval } from "node:timers";
  import { setTimeout as pause } from "node:timers/promises";
  import { promisify } from "node:util";
  import { mockFetch, taskSignal } from "hocket";
  mockFetch(async (request) => Response.json({ path: new URL(request.url).pathname }));
  const answer = await fetch("http://localhost/a", { signal: taskSignal() });
  deepEqual(structuredClone(await answer.json()), { path: "/a" });
  const bell = new EventEmitter();
  setInterval(() => bell.emit("ring", 1), 5).unref();
  setImmediate(() => process.nextTick(() => assert.equal(process.env.HOME, undefined)));
  const [[rings], word] = await Promise.all([once(bell, "ring"), pause(10, "late")]);
  const twice = promisify((n: number, done: (error: Error | null, value: number) => void) => done(null, 2 * n));
  const { promise, resolve } = Promise.withResolvers<number>();
  resolve(await twice(rings));
  console.log(word.toUpperCase(), await promise, new TextEncoder().encode(crypto.randomUUID()).length);`;

test("what it accepts of the web's globals and Node's modules also runs", () => {
  assert.deepEqual(check({ "modern.ts": modern }), clean);
  inFolder({ "modern.ts": modern }, (folder) => assert.equal(hocket("run", join(folder, "modern.ts")), "LATE 2 36\n"));
});

test("the types fit into a project for the browser, for Node, for both and for neither", () => {
  const node = ["--types", "node", "--typeRoots", join(root, "npm/node_modules/@types")];
  const own = {
    dom: `const timer: number = setTimeout(() => document.title, 1); clearTimeout(timer);`,
    node: `import { on } from "node:events"; import { parseArgs } from "node:util"; on(process, parseArgs().positionals[0]);`,
  };
  assert.deepEqual(check({ "modern.ts": modern, "own.ts": own.dom }, "--lib", "es2024,dom"), clean);
  assert.deepEqual(check({ "modern.ts": modern, "own.ts": own.node }, "--lib", "es2024", ...node), clean);
  assert.deepEqual(check({ "modern.ts": modern }, "--lib", "es2024,dom", ...node), clean);
  assert.deepEqual(check({}, "--lib", "es2023"), clean);
});

test("it rejects wrong types, and what a task file does not have", () => {
  const { passed, errors } = check({
    "wrong.ts": `import { shared, sleep, task } from "hocket";
      task(function* () {
        yield* sleep("soon");
        const text: string = yield* shared(1).get();
        document.title = text;
      });`,
  });
  assert.equal(passed, false);
  assert.deepEqual(errors.match(/^\S+\(\d+/gm), ["wrong.ts(3", "wrong.ts(4", "wrong.ts(5"]);
});
