// The playground's database races are traces from real servers. This records them again, and compares.
// With HOCKET_UPDATE=1 it rewrites them.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { database, needs } from "./helpers.mjs";

const gallery = join(process.env.HOCKET_CHECKOUT, "examples/database");

/** Runs an example. It gives the report, and the trace with the usual addresses in place of the scratch servers'. */
async function record(file, variables) {
  const traces = mkdtempSync("traces-");
  const urls = { DATABASE_URL: await database("postgres"), REDIS_URL: await database("redis") };
  const env = { ...urls, ...variables, HOCKET_TRACE: traces, HOCKET_TRACE_ALL: "1" };
  const script = `import("./${file}").catch((error) => error).then((end) => console.log(JSON.stringify(end.report ?? end.stack)))`;
  const output = await new Promise((done) =>
    execFile(process.execPath, ["-e", script], { env }, (_, text) => done(text)),
  );
  const [trace = ""] = readdirSync(traces).map((name) => readFileSync(join(traces, name), "utf8"));
  return {
    report: JSON.parse(output),
    trace: trace.replace(/"name":"(postgres|redis):[^"]*"/g, '"name":"$1://localhost"'),
  };
}

function expectRecorded(name, trace) {
  const path = join(gallery, `${name}.trace`);
  if (process.env.HOCKET_UPDATE) writeFileSync(path, trace);
  assert.equal(trace, readFileSync(path, "utf8"), `${name}.trace is out of date; record it again with HOCKET_UPDATE=1`);
}

for (const name of readFileSync(join(gallery, "order.txt"), "utf8").trim().split("\n")) {
  test(`the gallery's ${name} fails as recorded, and its fix holds`, needs("postgres", "redis"), async () => {
    const file = `${name}.mjs`;
    copyFileSync(join(gallery, file), file);
    const race = await record(file, {});
    assert.equal(race.report.failure?.kind, "assert", JSON.stringify(race.report));
    expectRecorded(name, race.trace);
    const fix = await record(file, { FIXED: "1" });
    assert.match(fix.report.verdict ?? fix.report, /^(pass|bounded)$/);
    expectRecorded(`${name}-fixed`, fix.trace);
  });
}
