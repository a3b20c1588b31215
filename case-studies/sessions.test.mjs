import assert from "node:assert/strict";
import { test } from "node:test";
import { RedisStore } from "connect-redis";
import connectRedisOld from "connect-redis-old";
import express from "express";
import session from "express-session";
import Redis from "ioredis";
import { createClient } from "redis";
import request from "supertest";
import { fails, holds } from "./helpers.mjs";
import { redisDatabase } from "./scratch.mjs";

const url = redisDatabase(1);
const client = await createClient({ url }).connect();
const options = { services: [url], setup: () => client.flushDb() };

function shop(store) {
  const app = express();
  app.use(session({ store, secret: "scratch", resave: false, saveUninitialized: false }));
  app.post("/login", (req, res) => {
    req.session.user = "ana";
    res.end();
  });
  app.post("/cart", (req, res) => {
    req.session.cart = "tea";
    res.end();
  });
  app.post("/logout", (req, res) => req.session.destroy(() => res.end()));
  app.get("/me", (req, res) => res.json({ user: req.session.user, cart: req.session.cart }));
  return app;
}

async function logIn(app) {
  const { headers } = await request(app).post("/login");
  return (method, path) => request(app)[method](path).set("Cookie", headers["set-cookie"]);
}

const readBesideWrite = (app) => async () => {
  const send = await logIn(app);
  await Promise.all([send("get", "/me"), send("post", "/cart")]);
  const { body } = await send("get", "/me");
  assert.equal(body.cart, "tea", "the cart is lost");
};

const current = shop(new RedisStore({ client }));

test("connect-redis 4.0.2: a request that only reads undoes another's write", (t) => {
  const OldStore = connectRedisOld(session);
  return fails(t, /the cart is lost/, readBesideWrite(shop(new OldStore({ client: new Redis(url) }))), options);
});

test("connect-redis 9.0.0: it does not", (t) => holds(t, readBesideWrite(current), options));

test("express-session 1.19.0: a request under way undoes a logout", (t) => {
  const body = async () => {
    const send = await logIn(current);
    await Promise.all([send("post", "/cart"), send("post", "/logout")]);
    const { body } = await send("get", "/me");
    assert.equal(body.user, undefined, "she is still logged in");
  };
  return fails(t, /still logged in/, body, options);
});
