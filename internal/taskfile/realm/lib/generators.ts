// Async generators, which goja lacks. esbuild turns each into a plain generator, and these helpers
// drive that with exactly the microtasks that the language prescribes.

type Method = "next" | "throw" | "return";
type Step = IteratorResult<unknown, unknown>;
type Source = Partial<Record<Method, (value?: unknown) => unknown>>;

/** What the plain generator yields in place of an `await`. */
class Await {
  constructor(readonly value: unknown) {}
}

/** What it yields in place of a `yield*`. */
class Delegate {
  constructor(readonly source: Source) {}
}

interface Request {
  method: Method;
  value: unknown;
  resolve(step: Step): void;
  reject(error: unknown): void;
}

function checked(step: unknown): Step {
  if (Object(step) !== step) throw new TypeError(`Iterator result ${String(step)} is not an object`);
  return step as Step;
}

class AsyncGenerator {
  #body: Generator;
  #requests: Request[] = [];
  #source: Source | undefined;

  constructor(body: Generator) {
    this.#body = body;
  }

  next(value?: unknown): Promise<Step> {
    return this.#ask("next", value);
  }

  throw(error?: unknown): Promise<Step> {
    return this.#ask("throw", error);
  }

  return(value?: unknown): Promise<Step> {
    return this.#ask("return", value);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  get [Symbol.toStringTag](): string {
    return "AsyncGenerator";
  }

  #ask(method: Method, value: unknown): Promise<Step> {
    return new Promise((resolve, reject) => {
      if (this.#requests.push({ method, value, resolve, reject }) === 1) void this.#serve();
    });
  }

  /** Each `await` here is one of the language's, so this cannot be split into async functions. */
  async #serve(): Promise<void> {
    for (let request = this.#requests[0]; request; this.#requests.shift(), request = this.#requests[0]) {
      let { method, value } = request;
      if (method === "return") {
        try {
          value = await value;
        } catch (error) {
          [method, value] = ["throw", error];
        }
      }
      for (;;) {
        const source = this.#source;
        if (source) {
          try {
            if (source[method]) {
              const step = checked(await source[method]?.(value));
              value = step.value;
              if (!step.done) {
                request.resolve({ value, done: false });
                break;
              }
              if (method === "throw") method = "next";
            } else if (method === "throw") {
              if (source.return) await source.return();
              throw new TypeError("The iterator does not provide a 'throw' method");
            }
          } catch (error) {
            [method, value] = ["throw", error];
          }
          this.#source = undefined;
        }
        let step: Step;
        try {
          step = this.#body[method](value);
        } catch (error) {
          request.reject(error);
          break;
        }
        if (step.done) {
          request.resolve(step);
          break;
        }
        const yielded = step.value;
        [method, value] = ["next", undefined];
        if (yielded instanceof Delegate) {
          this.#source = yielded.source;
          continue;
        }
        try {
          value = await (yielded instanceof Await ? yielded.value : yielded);
        } catch (error) {
          [method, value] = ["throw", error];
          continue;
        }
        if (!(yielded instanceof Await)) {
          request.resolve({ value, done: false });
          break;
        }
      }
    }
  }
}

/** Lets `for await` and `yield*` take a plain iterator, whose values they await. */
function fromSync(iterator: Source): Source {
  const ask = (method: Method) => (given?: unknown) =>
    new Promise<Step>((resolve, reject) => {
      if (!iterator[method]) return method === "return" ? resolve({ value: given, done: true }) : reject(given);
      const { done, value } = checked(iterator[method](given));
      Promise.resolve(value).then((value) => resolve({ value, done: Boolean(done) } as Step), reject);
    });
  return { next: ask("next"), throw: ask("throw"), return: ask("return") };
}

export function forAwait(iterable: Partial<AsyncIterable<unknown> & Iterable<unknown>> | undefined): Source {
  const source = iterable?.[Symbol.asyncIterator]?.();
  if (source) return source as Source;
  const iterator = iterable?.[Symbol.iterator]?.();
  if (!iterator) throw new TypeError(`${typeof iterable} is not async iterable`);
  return fromSync(iterator as Source);
}

export const yieldStar = (iterable: AsyncIterable<unknown>): Delegate => new Delegate(forAwait(iterable));

export const asyncGenerator = (self: unknown, args: unknown[], body: (...args: unknown[]) => Generator): object =>
  new AsyncGenerator(body.apply(self, args));

export { Await as await };
