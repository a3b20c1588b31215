import assert from "node:assert/strict";
import { test } from "node:test";
import { Queue, Worker } from "bullmq";
import Redis from "ioredis";
import PgBoss from "pg-boss";
import { holds } from "./helpers.mjs";
import { postgresDatabase, redisDatabase } from "./scratch.mjs";

test("pg-boss 10.4.2 gives a job to one of two workers", async (t) => {
  const url = await postgresDatabase("queues");
  const boss = await new PgBoss({ connectionString: url, supervise: false, schedule: false }).start();
  await boss.createQueue("mail");
  const body = async () => {
    await boss.send("mail", { to: "ana" });
    const batches = await Promise.all([boss.fetch("mail"), boss.fetch("mail")]);
    assert.equal(batches.flat().length, 1);
  };
  await holds(t, body, { services: [url], setup: () => boss.purgeQueue("mail") });
});

test("bullmq 5.81.6 runs a job once, though it is added twice", async (t) => {
  const url = redisDatabase(3);
  const connection = new Redis(url, { maxRetriesPerRequest: null });
  const queue = new Queue("mail", { connection });
  await queue.getJobCounts();
  const body = async () => {
    let runs = 0;
    const worker = new Worker("mail", async () => runs++, { connection });
    const completed = new Promise((resolve) => worker.once("completed", resolve));
    const add = () => queue.add("welcome", {}, { jobId: "ana" });
    await Promise.all([add(), add(), completed]);
    await worker.close();
    assert.equal(runs, 1);
  };
  return holds(t, body, { services: [url], setup: () => connection.flushdb() });
});
