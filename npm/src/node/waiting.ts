// How the search waits, between the steps of its generator.

import type { Session } from "../run/session.ts";
import { clearTimeout, setTimeout } from "./timers.ts";

/**
 * What the generator waits for. After "turn" comes a step that is not the last of its batch, and "drain"
 * goes on to the next of the same batch. A promise is waited for, and what it rejects with is thrown in.
 */
export type Wait = "turn" | "drain" | Promise<unknown>;
export type Steps<T = void> = Generator<Wait, T, void>;

/** Real time is counted in ticks, so that a stop at a breakpoint uses up only one. */
const tick = 20;

/** Waits in real time for done or a mistake, and gives false if the time ran out. It looks again at `session.wake`. */
export function* until(session: Session, ms: number, done: () => boolean): Steps<boolean> {
  let left = ms;
  while (!done() && session.mistake === undefined) {
    if (left <= 0) return false;
    let timer: NodeJS.Timeout | undefined;
    yield new Promise<void>((resolve) => {
      // Resolving twice would queue a tick in older Nodes, and each callback is a reason to wake.
      session.wake = () => {
        session.wake = undefined;
        resolve();
      };
      timer = setTimeout(() => {
        left -= tick;
        session.wake?.();
      }, tick);
    });
    clearTimeout(timer);
  }
  return true;
}
