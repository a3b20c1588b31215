// System calls: own id, spawn and kill
//
// A task asks the scheduler for things by yielding an operation, as a process
// asks a kernel. The child runs before its parent's next turn, and would run
// for ever if it were not killed.
import { kill, spawn, task, taskId } from "hocket";

function* child() {
  const id = yield* taskId();
  for (;;) {
    console.log(`child ${id} is alive`);
    yield;
  }
}

task(function* parent() {
  const id = yield* taskId();
  const kid = yield* spawn(child);
  for (let round = 1; round <= 6; round++) {
    console.log(`parent ${id}, round ${round}`);
    yield;
    if (round === 3) yield* kill(kid);
  }
});
