// Notices that the test which began a search has timed out, so that the search does not outlive it.

import { executionAsyncResource } from "node:async_hooks";

interface Runners {
  __vitest_worker__?: { current?: { concurrent?: boolean; context?: { signal?: AbortSignal } } };
}

interface JestState {
  currentlyRunningTest?: { concurrent?: boolean; errors: unknown[] } | null;
}

/** Call it from the test itself. What it gives says whether that test is over. */
export function watchTest(): () => boolean {
  const { __vitest_worker__: vitest } = globalThis as Runners;
  if (vitest) {
    // Among concurrent tests, the current one may be any.
    const test = vitest.current;
    return () => !test?.concurrent && test?.context?.signal?.aborted === true;
  }
  const jestState = Object.getOwnPropertySymbols(globalThis).find((key) => key.description === "JEST_STATE_SYMBOL");
  if (jestState) {
    const test = (Reflect.get(globalThis, jestState) as JestState).currentlyRunningTest;
    return () => !test?.concurrent && Boolean(test?.errors.length);
  }
  // A test of node:test is the async resource that its function starts in.
  const test = executionAsyncResource() as { signal?: AbortSignal };
  return () => test.signal?.aborted === true;
}
