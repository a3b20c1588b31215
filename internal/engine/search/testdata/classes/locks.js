// N tasks take one lock: N! classes.
import { mutex, param, task } from "hocket";

const lock = mutex();
for (let i = param("N", 5); i > 0; i--) {
  task(function* () {
    yield* lock.lock();
    yield* lock.unlock();
  });
}
