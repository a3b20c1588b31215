// Notices the checks of assertion libraries that fail, although the program may catch their errors.
// The kernel decides which of them fail the run.

/** A property that node:assert, Chai (and so Vitest) and Jest each give only the errors of their checks. */
const marks = ["generatedMessage", "showDiff", "matcherResult"];

/** Gives the setters that tell of such an error while it is being made, for the prototype of errors. */
export function markSetters(failed: (error: Error, mark: string) => void): Record<string, PropertyDescriptor> {
  const setter = (mark: string): PropertyDescriptor => ({
    configurable: true,
    set(this: Error, value: unknown) {
      Reflect.defineProperty(this, mark, { value, writable: true, enumerable: true, configurable: true });
      failed(this, mark);
    },
  });
  return Object.fromEntries(marks.map((mark) => [mark, setter(mark)]));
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
