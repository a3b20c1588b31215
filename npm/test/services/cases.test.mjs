// The programs in cases/ have their right answers, with no option but `services` and `setup`.

import { readdirSync } from "node:fs";
import { test } from "node:test";
import { database, expect, needs, servers } from "./helpers.mjs";

if (servers.postgres) process.env.PG_URL = await database("postgres");
if (servers.redis) process.env.REDIS_URL = await database("redis");

const needed = { "cache-redis.mjs": ["postgres", "redis"], "lock-redis.mjs": ["redis"], "notes-file.mjs": [] };

for (const file of readdirSync("cases").filter((name) => name !== "anomalies.mjs")) {
  test(file, needs(...(needed[file] ?? ["postgres"])), async (t) => {
    const { cases, services } = await import(`./cases/${file}`);
    for (const [name, { want, setup, body }] of Object.entries(cases)) {
      await t.test(name, () => expect(want, body, { services, setup }));
    }
  });
}
