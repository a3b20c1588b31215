/** Says whether one waits for the other, itself or through further waiters. */
export function waitsFor<T>(holdersOf: ReadonlyMap<T, readonly T[]>, waiter: T, other: T): boolean {
  const reached = new Set(holdersOf.get(waiter));
  for (const holder of reached) for (const next of holdersOf.get(holder) ?? []) reached.add(next);
  return reached.has(other);
}

/** Gives the waiters that wait, through others, for themselves. */
export function inCycles<T>(holdersOf: ReadonlyMap<T, readonly T[]>): T[] {
  return [...holdersOf.keys()].filter((waiter) => waitsFor(holdersOf, waiter, waiter));
}
