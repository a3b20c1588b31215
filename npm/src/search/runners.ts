// Notices that the test which began a search has timed out, so that the search does not outlive it.

import { executionAsyncResource } from "node:async_hooks";

interface Runners {
  __vitest_worker__?: { current?: { concurrent?: boolean; context?: { signal?: AbortSignal } } };
  expect?: { getState?(): { currentTestName?: string; currentConcurrentTestName?(): string | undefined } };
}

/** Call it from the test itself. What it gives says whether that test is over. */
export function watchTest(): () => boolean {
  const { __vitest_worker__: vitest, expect: jest } = globalThis as Runners;
  if (vitest) {
    // Among concurrent tests, the current one may be any.
    const test = vitest.current;
    return () => !test?.concurrent && test?.context?.signal?.aborted === true;
  }
  const state = jest?.getState?.();
  if (state?.currentTestName && !state.currentConcurrentTestName?.()) {
    const name = state.currentTestName;
    return () => jest?.getState?.().currentTestName !== name;
  }
  // A test of node:test is the async resource that its function starts in.
  const test = executionAsyncResource() as { signal?: AbortSignal };
  return () => test.signal?.aborted === true;
}
