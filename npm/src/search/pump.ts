// Drives a generator from Node's event loop, so that all the ticks and microtasks of a turn run between two steps.
//
// Node runs a batch of immediates one after another, with nothing but those ticks and microtasks between
// them. That costs a fraction of a round of the event loop, and no other code can get in.

import { clearTimeout, setImmediate, setTimeout } from "../node/timers.ts";
import type { Steps, Wait } from "../node/waiting.ts";
import { capture } from "../run/context.ts";
import type { Session } from "../run/session.ts";

/** In milliseconds. */
const tick = 10;

/** After a batch of so many steps, the test runner's timers and I/O get their round. */
export function pump<T>(session: Session, steps: Steps<T>, batch: number): Promise<T> {
  const clock = setTimeout(() => {
    session.elapsed += tick;
    clock.refresh();
    session.wake?.();
  }, tick).unref();
  // Anyone's code may wake the search, and the steps must not count as theirs.
  const own = capture(undefined);
  const result = new Promise<T>((resolve, reject) => {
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
          else if (next.value === "wake") sleep();
          else (next.value as Promise<unknown>).then(proceed, (error) => begin(() => steps.throw(error)));
        } catch (error) {
          left = 0;
          reject(error);
        }
      };
      for (let i = 0; i < batch; i++) setImmediate(step);
    };
    const proceed = () => begin(() => steps.next());
    const sleep = () => {
      clock.ref();
      session.wake = wake;
    };
    const wake = () => {
      clock.unref();
      session.wake = undefined;
      own.runInAsyncScope(proceed);
    };
    proceed();
  });
  return result.finally(() => clearTimeout(clock));
}
