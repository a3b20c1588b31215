// The benchmark lastzero (Abdulla et al., 2014): 64 classes for 5, and 3,328 for 10.
import { param, shared, task } from "hocket";

const n = param("N", 10);
const array = Array.from({ length: n + 1 }, () => shared(0));
task(function* () {
  for (let i = n; (yield* array[i].get()) !== 0; i--);
});
for (let j = 1; j <= n; j++) {
  task(function* () {
    yield* array[j].set((yield* array[j - 1].get()) + 1);
  });
}
