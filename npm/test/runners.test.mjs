import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { test } from "node:test";
import { checkout, node } from "./helpers.mjs";

const vitest = (args, options) => node([`${process.cwd()}/node_modules/vitest/vitest.mjs`, "run", ...args], options);

function passes({ status, output }, count) {
  assert.equal(status, 0, output);
  assert.match(output, count);
}

function assertManualShows(page, output) {
  const shown = readFileSync(`${checkout}/${page}`, "utf8").match(/```text\n(ExploreError.*?)```/s)[1];
  for (const line of shown.split("\n")) assert.ok(output.includes(line), `${line}\nis not in\n${output}`);
}

const hasPostgres = existsSync("/usr/lib/postgresql") || !spawnSync("initdb", ["--version"]).error;
const noPostgres = !hasPostgres && "PostgreSQL is not installed";

test("under node:test", () => passes(node(["--test", "--test-reporter=tap", "runners/node.cjs"]), /# pass 9\n/));

test("under Vitest", () => passes(vitest([]), /printed in a replay.* 13 passed/s));

test("under Jest", () =>
  passes(
    node(["node_modules/jest/bin/jest.js", "--testRegex", "runners/jest.cjs$", "--testTimeout=60000"]),
    / 10 passed, 10 total/,
  ));

test("a test that timed out does no harm to the next, under each runner", () => {
  const shows = ({ output }, count) => assert.match(output, count);
  shows(node(["--test", "--test-reporter=tap", "runners/late-node.cjs"]), /# pass 1\n/);
  shows(vitest(["--globals", "--config", "runners/late.config.mjs"]), /1 failed \| 1 passed/);
  shows(node(["node_modules/jest/bin/jest.js", "--testRegex", "runners/late.cjs$"]), /1 failed, 1 passed/);
});

test("the types fit import and require", () => {
  const options = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext"];
  passes(
    node([`${checkout}/npm/node_modules/typescript/bin/tsc`, ...options, "runners/types.mts", "runners/types.cts"]),
    /^$/,
  );
});

test("the sample project finds its race, replays it, and passes once it is fixed", () => {
  const cwd = "signup";
  cpSync(`${checkout}/examples/signup/src`, `${cwd}/src`, { recursive: true });
  writeFileSync(`${cwd}/vitest.config.mjs`, "export default { test: { testTimeout: 60_000 } };");
  const found = vitest([], { cwd });
  assert.match(found.output, /1 failed \| 1 passed/);

  assertManualShows("docs/npm.md", found.output);

  const [, HOCKET_REPLAY] = found.output.match(/HOCKET_REPLAY=(\S+)/);
  assert.match(vitest([], { cwd, env: { HOCKET_REPLAY } }).output, /the token's schedule ends in a failed check/);
  copyFileSync(`${cwd}/src/users.fixed.ts`, `${cwd}/src/users.ts`);
  passes(vitest([], { cwd }), / 2 passed/);
});

test("the shop spends its voucher twice, and not once its select locks the row", { skip: noPostgres }, () => {
  const cwd = "shop";
  cpSync(`${checkout}/examples/shop`, cwd, { recursive: true, filter: (path) => !path.includes("node_modules") });
  const run = () => vitest(["--testTimeout=120000"], { cwd });
  const found = run();
  assert.match(found.output, /1 failed \| 1 passed/);
  assertManualShows("docs/services.md", found.output);
  assertManualShows("README.md", found.output);

  const source = readFileSync(`${cwd}/src/shop.ts`, "utf8");
  writeFileSync(`${cwd}/src/shop.ts`, source.replace("select spent from vouchers where code = $1", "$& for update"));
  passes(run(), / 2 passed/);
});

test("the package is small, and installs nothing else", async () => {
  const tarball = (await readdir(`${checkout}/release`)).find((name) => name.endsWith(".tgz"));
  assert.ok(statSync(`${checkout}/release/${tarball}`).size <= 1_800_000);
  const { scripts, dependencies } = JSON.parse(readFileSync("node_modules/hocket/package.json", "utf8"));
  assert.deepEqual([scripts, dependencies], [undefined, undefined]);
});
