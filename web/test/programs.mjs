// Task files that several tests use.

export const race = `import { assert, join, shared, task } from "hocket";
const total = shared(0, "total");
function* add(name) {
  const seen = yield* total.get();
  console.log(name, "saw", seen);
  yield* total.set(seen + 1);
}
const ann = task(() => add("ann"), { name: "ann" });
const bob = task(function* () { yield; yield; yield* add("bob"); }, { name: "bob" });
task(function* () {
  yield* join(ann);
  yield* join(bob);
  assert(total.peek() === 2, "an update was lost");
}, { name: "audit" });
`;

export const deadlock = `import { mutex, task } from "hocket";
const pen = mutex("pen"), ink = mutex("ink");
function* use(first, second) {
  yield* first.lock();
  yield* second.lock();
}
task(() => use(ink, pen), { name: "writer" });
task(() => use(pen, ink), { name: "drawer" });
`;

export const tally = `import { outcome, shared, task } from "hocket";
const total = shared(0, "total");
function* add() {
  for (let i = 0; i < 2; i++) yield* total.set((yield* total.get()) + 1);
}
task(add);
task(add);
outcome(() => total.peek());
`;

export const jobs = (policy) => `import { config, task, work } from "hocket";
config({ cores: 1, policy: "${policy}" });
for (const ms of [100, 10, 10]) task(function* () { yield* work(ms); });
`;

export const hello = `import { task } from "hocket";
task(function* () { console.log("hello"); });
`;

/** A program whose one task runs `body`, which starts on line 3. */
export const doing = (body) => `import { task } from "hocket";\ntask(function* () {\n${body}\n});\n`;
