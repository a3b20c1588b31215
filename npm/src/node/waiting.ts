// How the search waits, between the steps of its generator.

import type { Session } from "../run/session.ts";

/**
 * What the generator waits for. After "turn" comes a step that is not the last of its batch, and "drain"
 * goes on to the next of the same batch. "wake" lasts until `session.wake` is called, which each tick of
 * real time does. A promise is waited for, and what it rejects with is thrown in.
 */
export type Wait = "turn" | "drain" | "wake" | Promise<unknown>;
export type Steps<T = void> = Generator<Wait, T, void>;

/** Waits in real time for done or a mistake, and gives false if the time ran out. It looks again at `session.wake`. */
export function* until(session: Session, ms: number, done: () => boolean): Steps<boolean> {
  const deadline = session.elapsed + ms;
  while (!done() && session.mistake === undefined) {
    if (session.elapsed > deadline) return false;
    yield "wake";
  }
  return true;
}
