// N readers of one write: 2 to the power of N classes.
import { param, shared, task } from "hocket";

const [x, y] = [shared(0), shared(0)];
task(x.set(42));
for (let i = param("N", 8); i > 0; i--) {
  task(function* () {
    yield* y.get();
    yield* x.get();
  });
}
