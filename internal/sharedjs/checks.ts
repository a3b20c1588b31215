// Notices the checks of assertion libraries that fail, although the program may catch their errors.
// The kernel decides which of them fail the run.

/**
 * Wraps Error.captureStackTrace, which Chai (and so Vitest) and Jest call on the error of a check that fails.
 * Jest also calls it ahead of time, on an error with no message yet.
 */
export function watchingStacks(original: (error: object, top?: unknown) => void, failed: (error: Error) => void) {
  return function captureStackTrace(error: Error, top: unknown = captureStackTrace): void {
    original(error, top);
    const isCheck = error.name === "AssertionError" || Object.hasOwn(error, "matcherResult");
    if (isCheck && error.message) failed(error);
  };
}

/** Says from the names of a library's functions on the stack whether it is waiting for a check to fail. */
export function isExpected(names: string[]): boolean {
  const triesProperties = names.includes("include") && names.includes("assertProperty"); // in Chai
  return triesProperties || names.some((name) => /^(throws|getActual|assertThrows)$|^toThrow/.test(name));
}

/** Wraps Promise.allSettled, so that `abandoned` hears of each reason that it collects. */
export function watchingReasons(original: typeof Promise.allSettled, abandoned: (reason: unknown) => void) {
  function watch(results: PromiseSettledResult<unknown>[]): void {
    for (const result of results) if (result.status === "rejected") abandoned(result.reason);
  }
  return function allSettled(this: unknown, values: Iterable<unknown>): Promise<PromiseSettledResult<unknown>[]> {
    const settled = original.call(this, values);
    settled.then(watch, () => {});
    return settled;
  };
}
