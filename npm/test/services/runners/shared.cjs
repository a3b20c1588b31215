// The same searches under each test runner, on every server that there is.

const assert = require("node:assert/strict");
const { explore } = require("hocket");
const Redis = require("ioredis");
const mysql = require("mysql2/promise");
const pg = require("pg");

const counters = {
  postgres(url) {
    const pool = new pg.Pool({ connectionString: url });
    const read = async () => (await pool.query("select n from counter")).rows[0].n;
    return { read, set: (n) => pool.query(`update counter set n = ${n}`), close: () => pool.end() };
  },
  mariadb(url) {
    const pool = mysql.createPool(url);
    const read = async () => (await pool.execute("select n from counter"))[0][0].n;
    return { read, set: (n) => pool.query(`update counter set n = ${n}`), close: () => pool.end() };
  },
  redis(url) {
    const redis = new Redis(url);
    const set = (n) => (n === "n + 1" ? redis.incr("n") : redis.set("n", n));
    return { read: async () => Number(await redis.get("n")), set, close: () => redis.quit() };
  },
};

module.exports = (test) => {
  for (const [server, url] of Object.entries(JSON.parse(process.env.URLS))) {
    test(`a lost update on ${server}`, async () => {
      const { read, set, close } = counters[server](url);
      const twice = (add) => async () => {
        await Promise.all([add(), add()]);
        assert.equal(await read(), 2);
      };
      const options = { services: [url], setup: () => set(0), ioTimeout: 60_000 };
      const racy = twice(async () => set((await read()) + 1));
      await assert.rejects(explore(racy, options), (error) => error.report?.failure.kind === "assert");
      const atomic = twice(() => set("n + 1"));
      assert.match((await explore(atomic, options)).verdict, /pass|bounded/);
      await close();
    });
  }
};
