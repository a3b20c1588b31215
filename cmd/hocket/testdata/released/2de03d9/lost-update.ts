// A lost update
//
// Two tasks each add 3, and the total is not 6: both read the same value, and the
// second write undoes the first. "Find bugs" lists every total that can come out.
// Then mend it with `total.update((n) => n + 1)`.
import { outcome, shared, task } from "hocket";

const total = shared(0, "total");

function* add(name: string) {
  for (let i = 0; i < 3; i++) {
    const seen = yield* total.get();
    console.log(`${name} read ${seen} and writes ${seen + 1}`);
    yield* total.set(seen + 1);
  }
}

task(() => add("left"), { name: "left" });
task(() => add("right"), { name: "right" });
outcome(() => total.peek());
