import assert from "node:assert/strict";
import { accessSync, constants, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { resolveConfig } from "@netlify/config";

const root = fileURLToPath(new URL("../..", import.meta.url));
const { config, logs } = await resolveConfig({
  config: join(root, "netlify.toml"),
  cwd: root,
  repositoryRoot: root,
  branch: "main",
  offline: true,
  buffer: true,
});

test("Netlify reads netlify.toml without a warning", () => {
  assert.deepEqual(logs.stderr, []);
});

test("it runs the build script, and publishes what that makes", () => {
  accessSync(join(root, config.build.command.split(" ")[0]), constants.X_OK);
  assert.match(readFileSync(join(config.build.publish, "index.html"), "utf8"), /data-wasm/);
});

test("it asks for a Go that can build the module", () => {
  const needed = /^go (\S+)/m.exec(readFileSync(join(root, "go.mod"), "utf8"))[1];
  assert.ok(config.build.environment.GO_VERSION.localeCompare(needed, "en", { numeric: true }) >= 0);
});

test("each rule for headers matches a file, and only names with a hash are kept for ever", () => {
  const files = readdirSync(config.build.publish, { recursive: true }).map((name) => `/${name}`);
  assert.ok(config.headers.length > 0);
  for (const { for: pattern, values } of config.headers) {
    const matched = files.filter((name) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
    assert.notDeepEqual(matched, [], pattern);
    if (!values["Cache-Control"]?.includes("immutable")) continue;
    for (const name of matched) assert.match(name, /-[0-9A-Z]{8,}(\.\w+(\.br)?$|\/|$)/);
  }
});
