// It fails only if the reader runs after some writer's first stage, and before every writer's second.
import { assert, mutex, shared, spawn, task } from "hocket";

const locks = [mutex(), mutex()];
const [first, second] = [shared(0), shared(0)];

function* writer() {
  yield* locks[0].with(first.set(1));
  yield* locks[1].with(function* () {
    yield* second.set((yield* first.get()) + 1);
  });
}

function* reader() {
  const one = yield* locks[0].with(first.get());
  if (one !== 0) assert((yield* locks[1].with(second.get())) === one + 1);
}

task(function* () {
  for (let i = 0; i < 99; i++) yield* spawn(writer);
  yield* spawn(reader);
});
