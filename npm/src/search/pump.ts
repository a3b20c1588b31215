// Drives a generator from Node's event loop, so that all the ticks and microtasks of a turn run between two steps.
//
// Node runs a batch of immediates one after another, with nothing but those ticks and microtasks between
// them. That costs a fraction of a round of the event loop, and no other code can get in.

import { setImmediate } from "../node/timers.ts";
import type { Steps, Wait } from "../node/waiting.ts";

/** After a batch of so many steps, the test runner's timers and I/O get their round. */
export function pump<T>(steps: Steps<T>, batch: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const begin = (resume: () => IteratorResult<Wait, T>) => {
      let left = batch;
      const step = () => {
        if (left-- <= 0) return;
        try {
          let next = left === batch - 1 ? resume() : steps.next();
          while (!next.done && next.value === "turn" && left > 0) next = steps.next();
          if (!next.done && next.value === "drain") return;
          left = 0;
          if (next.done) resolve(next.value);
          else if (next.value === "turn") proceed();
          else (next.value as Promise<unknown>).then(proceed, (error) => begin(() => steps.throw(error)));
        } catch (error) {
          left = 0;
          reject(error);
        }
      };
      for (let i = 0; i < batch; i++) setImmediate(step);
    };
    const proceed = () => begin(() => steps.next());
    proceed();
  });
}
