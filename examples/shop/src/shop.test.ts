import { explore } from "hocket";
import request from "supertest";
import { afterAll, beforeAll, expect, test } from "vitest";
import { app, pool } from "./shop.ts";

beforeAll(() =>
  pool.query(`
    create table vouchers (code text primary key, spent boolean);
    create table shelf (item text primary key, stock int);
    create table orders (item text references shelf)`),
);
afterAll(() => pool.end());

const resetTables = () =>
  pool.query(`
    delete from vouchers; delete from orders; delete from shelf;
    insert into vouchers values ('SPRING', false);
    insert into shelf values ('lamp', 1)`);
const real = { services: [process.env.DATABASE_URL], setup: resetTables };

test("a voucher is spent once", () =>
  explore(async () => {
    const replies = await Promise.all([request(app).post("/spend/SPRING"), request(app).post("/spend/SPRING")]);
    expect(replies.map((reply) => reply.status).sort()).toEqual([200, 409]);
  }, real));

test("the last lamp is sold once", () =>
  explore(async () => {
    await Promise.all([request(app).post("/buy/lamp"), request(app).post("/buy/lamp")]);
    expect((await pool.query("select item from orders")).rows).toHaveLength(1);
  }, real));
