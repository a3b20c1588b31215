// A second call could miss a result that a slow cache was still storing, and so do the work again:
// https://github.com/sindresorhus/p-memoize/issues/34, fixed by https://github.com/sindresorhus/p-memoize/pull/48
import { assert, remote } from "hocket";

export async function callTwice(memoize) {
  const stored = new Map();
  const cache = remote({ has: (key) => stored.has(key), get: (key) => stored.get(key), set: (key, value) => void stored.set(key, value) });
  let calls = 0;
  const memoized = memoize(async () => ++calls, { cache });
  await memoized("key");
  await memoized("key");
  assert(calls === 1, "the work was done twice");
}
