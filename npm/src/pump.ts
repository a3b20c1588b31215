// Drives a generator from Node's event loop, so that all the ticks and microtasks of a turn run between two steps.
//
// Node runs a batch of immediates one after another, with nothing but those ticks and microtasks between
// them. That costs a fraction of a round of the event loop, and no other code can get in.

import { setImmediate } from "./timers.ts";

/** After so many steps, the test runner's timers and I/O get their round. */
const batch = 64;

/**
 * What the generator waits for. After "turn" comes a step that is not the last of its batch, and "drain"
 * goes on to the next of the same batch. A promise is waited for, and what it rejects with is thrown in.
 */
export type Wait = "turn" | "drain" | Promise<unknown>;
export type Steps<T = void> = Generator<Wait, T, void>;

export function pump<T>(steps: Steps<T>): Promise<T> {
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
