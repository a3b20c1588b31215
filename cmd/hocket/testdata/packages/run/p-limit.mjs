import pLimit from "p-limit";
import { setImmediate } from "node:timers/promises";

const limit = pLimit(2);
const results = [1, 2, 3, 4].map((n) => limit(async () => {
  console.log("start", n, limit.activeCount, limit.pendingCount);
  await setImmediate();
  if (n === 3) throw new Error("three");
  return n * n;
}));
console.log((await Promise.allSettled(results)).map((r) => r.value ?? r.reason.message));
