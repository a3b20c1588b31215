import assert from "node:assert/strict";
import { test } from "node:test";
import current from "sequelize";
import old from "sequelize-old";
import { fails, holds } from "./helpers.mjs";
import { postgresDatabase } from "./scratch.mjs";

const url = await postgresDatabase("sequelize");

async function twoTransactions({ Sequelize, DataTypes }) {
  const db = new Sequelize(url, { logging: false });
  const Tag = db.define("tag", { name: { type: DataTypes.TEXT, primaryKey: true } }, { timestamps: false });
  await db.sync();
  const tag = () => db.transaction((transaction) => Tag.findCreateFind({ where: { name: "tea" }, transaction }));
  const body = async () => {
    const results = await Promise.all([tag(), tag()]);
    assert.deepEqual(results.map(([, created]) => created).sort(), [false, true]);
  };
  return [body, { services: [url], setup: () => Tag.destroy({ where: {} }) }];
}

test("sequelize 6.6.5: findCreateFind aborts the transaction that comes second", async (t) =>
  fails(t, /current transaction is aborted/, ...(await twoTransactions(old))));

test("sequelize 6.37.8: it does not", async (t) => holds(t, ...(await twoTransactions(current))));
