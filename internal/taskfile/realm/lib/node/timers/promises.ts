import type { AbortSignal } from "../../abort";
import { AbortError } from "../../errors";
import * as timers from "../../timers";

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

type Start = (fire: () => void) => ReturnType<typeof timers.setTimeout>;

function promised<T>(start: Start, value: T, { signal, ref = true }: Options = {}): Promise<T> {
  if (signal?.aborted) return Promise.reject(new AbortError(signal.reason));
  let cancel: () => void;
  const promise = new Promise<T>((resolve, reject) => {
    const timer = start(() => resolve(value));
    if (!ref) timer.unref();
    cancel = () => {
      timer.close();
      reject(new AbortError(signal?.reason));
    };
    signal?.addEventListener("abort", cancel);
  });
  return signal ? promise.finally(() => signal.removeEventListener("abort", cancel)) : promise;
}

const setTimeout = <T>(delay?: number, value?: T, options?: Options): Promise<T | undefined> =>
  promised((fire) => timers.setTimeout(fire, delay), value, options);

const setImmediate = <T>(value?: T, options?: Options): Promise<T | undefined> =>
  promised(timers.setImmediate, value, options);

/** Ticks that pass while the loop's body is busy are given later, and not lost. */
function setInterval<T>(
  delay?: number,
  value?: T,
  { signal, ref = true }: Options = {},
): AsyncIterableIterator<unknown> {
  let timer: ReturnType<Start> | undefined;
  let [due, done] = [0, false];
  let wake = () => {};
  const onAbort = () => {
    timer?.close();
    wake();
  };
  const tick = () => {
    due++;
    wake();
  };
  const end = (): IteratorResult<unknown> => {
    done = true;
    timer?.close();
    signal?.removeEventListener("abort", onAbort);
    return { value: undefined, done };
  };
  return {
    async next() {
      if (done) return end();
      if (!timer) {
        timer = timers.setInterval(tick, delay);
        if (!ref) timer.unref();
        signal?.addEventListener("abort", onAbort);
      }
      if (due === 0 && !signal?.aborted) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (due-- > 0) return { value: await value, done: false };
      end();
      throw new AbortError(signal?.reason);
    },
    return: async () => end(),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

const scheduler = {
  wait: (delay: number, options?: Options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

export default { setTimeout, setImmediate, setInterval, scheduler };
