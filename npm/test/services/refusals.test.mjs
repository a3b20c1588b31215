// What goes wrong around a search gives a message with the cause, never a pass, and never a password.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { inspect } from "node:util";
import Redis from "ioredis";
import { connect, database, expect, needs, refused, search, servers } from "./helpers.mjs";

const secrets = /s3cret-pass|hunter2/;
const whole = (value) => inspect(value, { depth: 20, maxStringLength: null, maxArrayLength: null });

async function refusedQuietly(message, body, options) {
  assert.doesNotMatch(whole(await refused(message, body, options)), secrets);
}

const unreached = () => assert.fail("the body ran");
const withAccount = (url, account) => url.replace(/\/\/.*@/, `//${account}@`);

test("an entry that is no address", async () => {
  const entries = [
    [undefined, /undefined; if it comes from an environment variable/],
    ["", /empty/],
    ["me:hunter2@localhost:5432", /no scheme/],
    ["mongodb://me:hunter2@localhost/shop", /cannot follow mongodb:/],
    ["postgres://me:hunter2/x@localhost/shop", /percent-encoded/],
    ["postgres://me:12#hunter2@localhost/shop", /percent-encoded/],
    ["postgres://me:12?hunter2@localhost/shop", /percent-encoded/],
    ["mysql://me:hunter2%@localhost/shop", /percent-encoded/],
  ];
  for (const [entry, message] of entries) {
    await refusedQuietly(message, unreached, { services: [entry] });
  }
});

test("a server that is down", async () => {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  for (const scheme of ["postgres", "mysql", "redis"]) {
    const services = [`${scheme}://me:hunter2@127.0.0.1:${port}/1`];
    await refusedQuietly(new RegExp(`127.0.0.1:${port}/1: nothing answers there`), unreached, { services });
  }
});

test("a pooler, which hides the locks", { skip: !servers.postgres?.pooled && "PgBouncer is not installed" }, () =>
  refusedQuietly(/PgBouncer hides who waits for whom/, unreached, { services: [servers.postgres.pooled] }),
);

const wrongPassword = { postgres: /password authentication failed/, mariadb: /Access denied/, mysql: /Access denied/ };
const endless = { postgres: "select pg_sleep(500)", mariadb: "select sleep(500)", mysql: "select sleep(500)" };

for (const server of Object.keys(endless)) {
  test(server, needs(server), async (t) => {
    const url = await database(server);
    const [admin, client] = [await connect(url), await connect(url)];
    await admin.sql("create table users (id int primary key, password varchar(20) unique, note varchar(99))");
    const services = [url];

    await t.test("a wrong password", () =>
      refusedQuietly(wrongPassword[server], unreached, { services: [withAccount(url, "hocket:hunter2")] }),
    );

    await t.test("a missing privilege", async () => {
      if (server === "postgres") {
        await admin.sql("drop role if exists guest; create role guest login password 'hunter2'");
        await admin.sql("revoke execute on function pg_blocking_pids from public");
      } else {
        await admin.sql("create user if not exists guest@localhost identified by 'hunter2'");
        await admin.sql("grant all on t_refusals.* to guest@localhost");
      }
      const cure = server === "postgres" ? /GRANT EXECUTE/ : /GRANT PROCESS ON \*\.\* TO 'guest'@'localhost'/;
      await refusedQuietly(cure, unreached, { services: [withAccount(url, "guest:hunter2")] });
    });

    await t.test("a statement that never ends is named and cancelled", async () => {
      await refusedQuietly(/sleep\(500\)/, () => client.sql(endless[server]), { services, ioTimeout: 1000 });
      assert.deepEqual(await client.sql("select 2 as n"), [{ n: 2 }]);
    });

    await t.test("a lock that an outsider holds is no deadlock", async () => {
      await admin.sql("begin; insert into users (id) values (7)");
      const body = () => client.sql("insert into users (id) values (7)");
      await refusedQuietly(/insert into users/, body, { services, ioTimeout: 1000 });
      await admin.sql("rollback");
    });

    await t.test("the story and the trace mask secrets", async () => {
      const mark = server === "postgres" ? "$1" : "?";
      const duplicate = "insert into users (id, password) values (2, 'hunter2')";
      const body = async () => {
        await client.sql(`insert into users (id, password, note) values (1, ${mark}, '${url}')`, ["hunter2"]);
        await client.sql("select * from users where password = 'hunter2'");
        await client.sql(`update users set note = '{"secret": "hunter2"}'`);
        await client.sql(duplicate).catch(() => assert.fail());
      };
      const error = await search(body, { services, setup: () => admin.sql("delete from users") }).catch(
        (error) => error,
      );
      assert.match(error.message, /password: \*\*\*/);
      assert.doesNotMatch(whole(error), secrets);
    });
  });
}

test("Redis", needs("redis"), async (t) => {
  const url = await database("redis");
  const admin = new Redis(url);
  await t.test("a wrong password, or none", async () => {
    await refusedQuietly(/WRONGPASS/, unreached, { services: [withAccount(url, ":hunter2")] });
    await refusedQuietly(/NOAUTH/, unreached, { services: [url.replace(/\/\/.*@/, "//")] });
  });
  await t.test("a missing privilege", async () => {
    await admin.acl("SETUSER", "guest", "on", ">hunter2", "~*", "+@all", "-@scripting");
    await refusedQuietly(/\+@scripting/, unreached, { services: [withAccount(url, "guest:hunter2")] });
  });
  await t.test("the story masks secrets", async () => {
    const body = async () => {
      const redis = new Redis(url);
      await redis.hset("user:1", "name", "Ada", "password", "hunter2");
      await redis.hgetall("user:1");
      await redis.set("secret:1", "hunter2");
      await redis.get("secret:1");
      await redis.quit();
      assert.fail();
    };
    const report = await expect("assert", body, { services: [url] });
    assert.match(whole(report), /HSET user:1 name Ada password \*\*\*/);
    assert.doesNotMatch(whole(report), secrets);
  });
});

test("the wrong scheme for a port", needs("redis", "postgres"), async () => {
  const services = [servers.postgres.url.replace("postgres:", "redis:")];
  await refusedQuietly(/cannot connect to redis:/, unreached, { services });
});
