import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { brief, connect, connections, database, expect, needs, outcomesOf, refused, storyOf } from "./helpers.mjs";

for (const server of ["mariadb", "mysql"]) {
  test(server, needs(server), async (t) => {
    const url = await database(server);
    const [admin, a, b] = await connections(3, url);
    await admin.sql(`create table t (id int primary key, n int);
      create procedure both_rows() begin select n from t where id = 1; select n from t where id = 9; end`);
    const options = {
      ...brief,
      services: [url],
      setup: () => admin.sql("delete from t; insert into t values (1, 1), (9, 9)"),
    };
    const n = async ({ sql }) => (await sql("select n from t where id = 1"))[0].n;

    await t.test("gap locks make two inserts a deadlock", async () => {
      const claim = async ({ sql }, id) => {
        await sql("begin");
        await sql("select * from t where id = ? for update", [id]);
        await sql("insert into t values (?, 0)", [id]);
        await sql("commit");
      };
      const report = await expect("error", () => Promise.all([claim(a, 4), claim(b, 5)]), options);
      assert.match(storyOf(report), /error 1213: Deadlock found/);
      await expect("green", () => Promise.all([claim(a, 4), claim(b, 15)]), options);
    });

    await t.test("named locks, table locks and autocommit = 0 block", async () => {
      const guards = [
        ["select get_lock('t', 500)", "", "select release_lock('t')"],
        ["lock tables t write", "", "unlock tables"],
        ["set autocommit = 0", "for update", "set autocommit = 1"],
      ];
      for (const [take, suffix, free] of guards) {
        const add = async ({ sql }) => {
          await sql(take);
          await sql("update t set n = ? where id = 1", [
            (await sql(`select n from t where id = 1 ${suffix}`))[0].n + 1,
          ]);
          await sql(free);
        };
        assert.deepEqual(await outcomesOf(() => Promise.all([add(a), add(b)]).then(() => n(a)), options), ["3"], take);
      }
    });

    await t.test("a procedure gives several results", async () => {
      const work = async () =>
        (await Promise.all([a.sql("call both_rows()"), b.sql("update t set n = 0")]))[0].slice(0, 2);
      assert.deepEqual(await outcomesOf(work, options), ['[[{"n":0}],[{"n":0}]]', '[[{"n":1}],[{"n":9}]]']);
    });

    await t.test("the story reads the binary protocol", async () => {
      const body = async () => {
        const values = [1, "é", null, new Date(2020, 1, 3, 4, 5, 6)];
        await a.client.execute("select n, -2.5e0 as x from t where id = ? and ? <> '' and ? is null and ? > 0", values);
        assert.fail();
      };
      const story = storyOf(await expect("assert", body, options));
      assert.match(story, /id = 1 and 'é' <> '' and null is null and '2020-02-03 04:05:06' > 0/);
      assert.match(story, /\[\{ n: 1, x: -2.5 \}\]/);
    });

    await t.test("LOAD DATA LOCAL sends its file", async () => {
      await admin.sql("set global local_infile = 1");
      const infileStreamFactory = () => Readable.from([Buffer.from("2\t2\n3\t3\n")]);
      const load = () => a.sql({ sql: "load data local infile 'rows' into table t", infileStreamFactory });
      const work = async () => (await Promise.all([load(), b.sql("select id from t")]))[1].length;
      assert.deepEqual(await outcomesOf(work, options), ["2", "4"]);
    });

    await t.test("compression is refused, on a new connection and on an old one", async () => {
      const old = await connect(url, { compress: true });
      await refused(/compress/, () => n(old), options);
      await refused(/compress/, () => connect(url, { compress: true }), options);
    });
  });
}
