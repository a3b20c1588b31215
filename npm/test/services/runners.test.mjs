// All other tests here run under node:test.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, database, needs, node } from "./helpers.mjs";

const runners = {
  Vitest: ["node_modules/vitest/vitest.mjs", "run"],
  Jest: ["node_modules/jest/bin/jest.js", "--testRegex", "runners/jest.cjs$", "--testTimeout=120000"],
};

test("under other runners", needs("postgres", "mariadb", "redis"), async (t) => {
  const urls = {
    postgres: await database("postgres"),
    mariadb: await database("mariadb"),
    redis: await database("redis"),
  };
  for (const url of [urls.postgres, urls.mariadb]) {
    const admin = await connect(url);
    await admin.sql("create table counter (n int); insert into counter values (0)");
    await admin.end();
  }
  for (const [name, args] of Object.entries(runners)) {
    await t.test(name, () => assert.match(node(args, { URLS: JSON.stringify(urls) }), / 3 passed/));
  }
});
