import assert from "node:assert/strict";
import { test } from "node:test";
import { brief, connect, database, expect, needs, storyOf } from "./helpers.mjs";
import { libraries } from "./libraries.mjs";

for (const [server, openers] of Object.entries(libraries)) {
  test(`on ${server}`, needs(server), async (t) => {
    const url = await database(server);
    const admin = await connect(url);
    await admin.sql("create table counters (id int primary key, n int not null); insert into counters values (1, 0)");
    const options = { ...brief, services: [url], setup: () => admin.sql("update counters set n = 0") };

    for (const [name, open] of Object.entries(openers)) {
      await t.test(name, async () => {
        const add = await open(url);
        const twice = (locks) => async () => {
          await Promise.all([add(locks), add(locks)]);
          assert.deepEqual(await admin.sql("select n from counters"), [{ n: 2 }]);
        };
        const cold = await expect("assert", twice(false), options);
        assert.match(storyOf(cold), /update .*counters.* = 1/i);
        assert.match(storyOf(cold), /n: 0/);
        await expect("green", twice(true), { ...options, preemptions: 1 });

        // The pool is now warm and older than the search, and still works outside one.
        await options.setup();
        await twice(true)();
        const warm = await expect("assert", twice(false), options);
        assert.equal(warm.failure.replay, cold.failure.replay);
        await expect("assert", twice(false), { ...options, replay: cold.failure.replay });
      });
    }
  });
}
