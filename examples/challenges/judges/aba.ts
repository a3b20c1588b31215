// Forbids: mutex semaphore
import { assert, choose, crash, shared, task } from "hocket";
import * as fix from "../aba.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "pop", "push");
const order = choose(["ADBEC", "AECBD"]);
const free = new Set(order);
const below: fix.Links = {};
for (const [i, name] of [...order].entries()) {
  const link = shared(order[i + 1] ?? "-", `below ${name}`);
  below[name] = { get: () => link.get(), set: (next) => link.set(next) };
}

function* take() {
  const buffer = yield* fix.pop(below);
  assert(free.delete(buffer), `pop() gives ${buffer}, which is not free`);
  return buffer;
}

function* busy() {
  const first = yield* take();
  yield* take();
  free.add(first);
  yield* fix.push(below, first);
}

if (choose(["both go on", "one stops for good"]) === "both go on") {
  trial({ slow: take, busy }, function* () {
    let seen = "";
    while (free.size > 0) seen += yield* take();
    const untouched = order.slice(3);
    assert(seen.includes(untouched), `the stack has lost its order: it gives ${seen}, and should end in ${untouched}`);
  });
} else {
  // With no lock, a task that stops holds nobody up.
  task(crash(task(take, { name: "slow" })), { name: "a power cut" });
  trial({ busy });
}
