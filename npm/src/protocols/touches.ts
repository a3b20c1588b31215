import type { Touch } from "./protocol.ts";

export const wholeServer: readonly Touch[] = [{ path: [], write: true }];

export const reads = (...path: string[]): Touch => ({ path, write: false });
export const writes = (...path: string[]): Touch => ({ path, write: true });

const overlap = (a: Touch, b: Touch) => a.path.every((part, index) => index >= b.path.length || part === b.path[index]);

export const conflict = (some: readonly Touch[], others: readonly Touch[]) =>
  some.some((a) => others.some((b) => (a.write || b.write) && overlap(a, b)));

/** Drops repeats, so that a long transaction's touches grow only with what it touches. */
export const distinct = (touches: readonly Touch[]): Touch[] => [
  ...new Map(touches.map((touch) => [`${touch.write}\0${touch.path.join("\0")}`, touch])).values(),
];
