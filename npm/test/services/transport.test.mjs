// TLS, Unix sockets and HTTP.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { after, test } from "node:test";
import { Worker } from "node:worker_threads";
import Redis from "ioredis";
import mysql from "mysql2/promise";
import pg from "pg";
import postgres from "postgres";
import { createClient } from "redis";
import { connect, database, expect, needs, outcomesOf, refused, servers, storyOf } from "./helpers.mjs";

const ca = readFileSync(servers.cert, "utf8");

const outside = new Worker("./outside-server.mjs", {
  workerData: { cert: ca, key: readFileSync(servers.key, "utf8") },
});
const [{ plain, secure, binary }] = await once(outside, "message");
after(() => outside.terminate());

/** It is found on new connections, and again on those that are then older than the search. */
async function findsLostUpdate(service, read, write) {
  const add = async () => write(Number(await read()) + 1);
  const body = async () => {
    await Promise.all([add(), add()]);
    assert.equal(Number(await read()), 2);
  };
  for (const _ of ["cold", "warm"]) await expect("assert", body, { services: [service], setup: () => write(0) });
}

async function withCounter(server) {
  const url = await database(server);
  const admin = await connect(url);
  await admin.sql("create table counter (n int); insert into counter values (0)");
  await admin.end();
  return url;
}

const inSQL = (service, sql) =>
  findsLostUpdate(
    service,
    async () => (await sql("select n from counter"))[0].n,
    (n) => sql(`update counter set n = ${n}`),
  );

test("PostgreSQL", needs("postgres"), async (t) => {
  const url = await withCounter("postgres");
  const { port, pathname, username } = new URL(url);
  const byPg = (service) => {
    const pool = new pg.Pool({ connectionString: service });
    return inSQL(service, async (text) => (await pool.query(text)).rows);
  };
  const { socket } = servers.postgres;
  await t.test("pg, by TLS", () => byPg(`${url}?sslmode=verify-full&sslrootcert=${servers.cert}`));
  await t.test("postgres.js, by TLS", () => inSQL(url, postgres(url, { ssl: { ca }, max: 2 }).unsafe));
  const account = `postgres://${username}:${servers.password}@`;
  await t.test("a socket as a parameter", () => byPg(`${account}${pathname}?host=${socket}&port=${port}`));
  await t.test("a socket as the host", () => byPg(`${account}${encodeURIComponent(socket)}:${port}${pathname}`));
});

for (const server of ["mariadb", "mysql"]) {
  test(server, needs(server), async (t) => {
    const url = new URL(await withCounter(server));
    const withParameter = (name, value) => {
      const service = `${url.href.split("?")[0]}?${name}=${encodeURIComponent(value)}`;
      const pool = mysql.createPool(service);
      return inSQL(service, async (text) => (await pool.query(text))[0]);
    };
    await t.test("by TLS", () => withParameter("ssl", JSON.stringify({ ca })));
    await t.test("by a socket", () => withParameter("socketPath", servers[server].socket));
  });
}

test("Redis", needs("redis"), async (t) => {
  const url = await database("redis");
  const { socket, tlsPort } = servers.redis;
  const inRedis = (service, redis) =>
    findsLostUpdate(
      service,
      () => redis.get("n"),
      (n) => redis.set("n", n),
    );
  const secure = url.replace("redis:", "rediss:").replace(/:\d+\//, `:${tlsPort}/`);
  const service = `${secure}?ssl_ca_certs=${servers.cert}`;
  await t.test("ioredis, by TLS", () => inRedis(service, new Redis(secure, { tls: { ca }, lazyConnect: true })));
  await t.test("redis, by TLS", async () =>
    inRedis(service, await createClient({ url: secure, socket: { ca } }).connect()),
  );
  const local = { password: servers.password, db: Number(url.split("/").at(-1)) };
  await t.test("by a socket", () => inRedis(`unix://:${local.password}@${socket}`, new Redis(socket, local)));
});

async function send(url, options, body) {
  const request = (url.startsWith("https") ? https : http).request(url, { ca, ...options });
  if (options?.headers?.expect) request.on("continue", () => request.end(body));
  else request.end(body);
  const [response] = await once(request, "response");
  return (await response.toArray()).join("");
}

test("an HTTP server outside the process", async (t) => {
  const viaFetch = (path, options) => fetch(plain + path, options).then((response) => response.text());
  const put = (n) => viaFetch("/n", { method: "PUT", body: String(n) });
  for (const framing of ["length", "chunks", "close", "hints"]) {
    await t.test(`a reply framed by ${framing}`, () => findsLostUpdate(plain, () => viaFetch(`/n?${framing}`), put));
  }
  await t.test("HTTPS", () =>
    findsLostUpdate(
      secure,
      () => send(`${secure}/n`),
      (n) => send(`${secure}/n`, { method: "PUT" }, String(n)),
    ),
  );
  await t.test("HEAD, and a chunked body after 100 Continue", async () => {
    const headers = { expect: "100-continue", "transfer-encoding": "chunked" };
    const work = async () => {
      const read = send(`${plain}/n`, { method: "HEAD" }).then(async (head) => head + (await send(`${plain}/n`)));
      return (await Promise.all([read, send(`${plain}/n`, { method: "PUT", headers }, "7")]))[0];
    };
    assert.deepEqual(await outcomesOf(work, { services: [plain], setup: () => put(0) }), ['"0"', '"7"']);
  });
  await t.test("the story has no credentials", async () => {
    const headers = { authorization: "Bearer hunter2", cookie: "id=hunter2", "content-type": "application/json" };
    const body = () =>
      viaFetch("/n?api_key=hunter2&page=2", { method: "PUT", headers, body: '{"password":"hunter2"}' });
    const story = storyOf(await expect("assert", () => body().then(() => assert.fail()), { services: [plain] }));
    assert.match(story, /PUT \/n\?api_key=\*\*\*&page=2/);
    assert.doesNotMatch(story, /hunter2/);
  });
});

test("an upgrade and HTTP/2 are refused by name", async () => {
  const headers = { connection: "upgrade", upgrade: "websocket" };
  await refused(/upgrade to websocket/, () => send(plain, { headers }), { services: [plain] });
  const ignore = () => {};
  const overHTTP2 = () => once(http2.connect(plain).on("error", ignore).request().on("error", ignore), "response");
  await refused(/HTTP\/2/, overHTTP2, { services: [plain] });
  const older = http2.connect(binary);
  await once(older, "connect");
  await refused(/HTTP\/2/, () => once(older.request().on("error", ignore), "response"), { services: [binary] });
  older.destroy();
});
