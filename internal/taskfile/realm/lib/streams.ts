// Web streams, without readers that bring their own buffer. With the package web-streams-polyfill in place
// of this file, each schedule of a small program took twice as long, since each has a fresh runtime.
import type { AbortSignal } from "./abort";
import { type Bytes, bytesOf, joinBytes, TextDecoder, utf8 } from "./text";

type Step = { value: unknown; done: boolean };
type Deferred<T> = PromiseWithResolvers<T>;

interface Strategy {
  highWaterMark?: number;
  size?: ((chunk: never) => number) | undefined;
}

function capacity(strategy: Strategy | undefined, otherwise: number): number {
  const most = Number(strategy?.highWaterMark ?? otherwise);
  if (!(most >= 0)) throw new RangeError(`The highWaterMark must be from 0 up, not ${most}`);
  return most;
}

function sizeOf(chunk: unknown, strategy: Strategy | undefined): number {
  const size = Number(strategy?.size ? strategy.size(chunk as never) : 1);
  if (!(size >= 0 && size < Infinity)) throw new RangeError(`The size of a chunk must be from 0 up, not ${size}`);
  return size;
}

export class CountQueuingStrategy {
  readonly highWaterMark: number;
  readonly size = (): number => 1;

  constructor(options: { highWaterMark: number }) {
    this.highWaterMark = options.highWaterMark;
  }
}

export class ByteLengthQueuingStrategy {
  readonly highWaterMark: number;
  readonly size = (chunk: ArrayBufferView): number => chunk.byteLength;

  constructor(options: { highWaterMark: number }) {
    this.highWaterMark = options.highWaterMark;
  }
}

/** A promise whose rejection need not be handled. */
function quiet<T>(): Deferred<T> {
  const deferred = Promise.withResolvers<T>();
  deferred.promise.catch(() => {});
  return deferred;
}

interface Controller {
  readonly desiredSize: number | null;
  enqueue(chunk: unknown): void;
  close(): void;
  error(reason: unknown): void;
}

interface Source {
  start?(controller: Controller): unknown;
  pull?(controller: Controller): unknown;
  cancel?(reason: unknown): unknown;
}

interface Reader {
  readonly closed: Promise<void>;
  read(): Promise<Step>;
  cancel(reason?: unknown): Promise<void>;
  releaseLock(): void;
}

interface PipeOptions {
  preventClose?: boolean;
  preventAbort?: boolean;
  preventCancel?: boolean;
  signal?: AbortSignal;
}

/** Says whether anything has read from a stream, or cancelled it. */
export let isDisturbed: (stream: ReadableStream) => boolean;

export class ReadableStream {
  #source: Source;
  #controller: Controller;
  #queue: { value: unknown; size: number }[] = [];
  #queuedSize = 0;
  #readers: Deferred<Step>[] = [];
  #closed = quiet<void>();
  #ended = false;
  #failure: [unknown] | undefined;
  #pulling = true;
  #pullAgain = true;
  #locked = false;
  #disturbed = false;

  static {
    isDisturbed = (stream) => stream.#disturbed;
  }

  constructor(source: Source = {}, strategy?: Strategy) {
    const [most, stream] = [capacity(strategy, 1), this];
    this.#source = source;
    this.#controller = {
      get desiredSize() {
        if (stream.#failure) return null;
        return stream.#ended && stream.#queue.length === 0 ? 0 : most - stream.#queuedSize;
      },
      enqueue: (value) =>
        this.#put(() => {
          const size = sizeOf(value, strategy);
          this.#queue.push({ value, size });
          this.#queuedSize += size;
        }),
      close: () => this.#put(() => this.#end()),
      error: (reason) => this.#end([reason]),
    };
    this.#await(source.start?.(this.#controller));
  }

  static from(source: Partial<AsyncIterable<unknown>> & Iterable<unknown>): ReadableStream {
    const iterator = source[Symbol.asyncIterator]?.() ?? source[Symbol.iterator]();
    const pull = async (controller: Controller) => {
      const { value, done } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(await value);
    };
    return new ReadableStream({ pull, cancel: (reason) => iterator.return?.(reason) }, { highWaterMark: 0 });
  }

  #put(change: () => unknown): void {
    if (this.#ended) throw new TypeError("Invalid state: Controller is already closed");
    change();
    this.#serve();
  }

  #end(failure?: [unknown]): void {
    if (this.#ended && this.#queue.length === 0) return;
    this.#ended = true;
    if (!failure) return;
    [this.#failure, this.#queue] = [failure, []];
    this.#serve();
  }

  /** Gives waiting readers what there is, and asks the source for more. */
  #serve(): void {
    while (this.#readers.length > 0 && this.#queue.length > 0) {
      const { value, size } = this.#queue.shift() as { value: unknown; size: number };
      this.#queuedSize -= size;
      this.#readers.shift()?.resolve({ value, done: false });
    }
    if (this.#failure) {
      for (const waiter of [...this.#readers.splice(0), this.#closed]) waiter.reject(this.#failure[0]);
    } else if (this.#ended && this.#queue.length === 0) {
      for (const reader of this.#readers.splice(0)) reader.resolve({ value: undefined, done: true });
      this.#closed.resolve();
    } else if (!this.#ended && (this.#readers.length > 0 || Number(this.#controller.desiredSize) > 0)) {
      this.#pullAgain = this.#pulling;
      if (this.#pulling) return;
      this.#pulling = true;
      this.#await(Promise.try(() => this.#source.pull?.(this.#controller)));
    }
  }

  #await(work: unknown): void {
    Promise.resolve(work).then(() => {
      this.#pulling = false;
      if (this.#pullAgain) this.#serve();
    }, this.#controller.error);
  }

  async #cancel(reason: unknown): Promise<void> {
    const open = !this.#ended || this.#queue.length > 0;
    [this.#disturbed, this.#ended, this.#queue] = [true, true, []];
    this.#serve();
    if (this.#failure) throw this.#failure[0];
    if (open) await this.#source.cancel?.(reason);
  }

  get locked(): boolean {
    return this.#locked;
  }

  async cancel(reason?: unknown): Promise<void> {
    if (this.#locked) throw new TypeError("Invalid state: ReadableStream is locked");
    return this.#cancel(reason);
  }

  getReader(options?: { mode?: string }): Reader {
    if (options?.mode) throw new TypeError(`A reader of mode "${options.mode}" is not supported; call getReader()`);
    if (this.#locked) throw new TypeError("Invalid state: ReadableStream is locked");
    this.#locked = true;
    let released: TypeError | undefined;
    return {
      closed: this.#closed.promise,
      read: () => {
        if (released) return Promise.reject(released);
        const reader = Promise.withResolvers<Step>();
        this.#disturbed = true;
        this.#readers.push(reader);
        this.#serve();
        return reader.promise;
      },
      cancel: (reason) => (released ? Promise.reject(released) : this.#cancel(reason)),
      releaseLock: () => {
        if (released) return;
        [this.#locked, released] = [false, new TypeError("Invalid state: Reader released")];
        for (const reader of this.#readers.splice(0)) reader.reject(released);
      },
    };
  }

  tee(): [ReadableStream, ReadableStream] {
    const reader = this.getReader();
    const open = new Set<Controller>();
    const pull = async () => {
      const { value, done } = await reader.read();
      for (const controller of open) done ? controller.close() : controller.enqueue(value);
      if (done) open.clear();
    };
    const branch = () => {
      let own: Controller;
      const start = (controller: Controller) => {
        own = controller;
        open.add(own);
      };
      const cancel = (reason: unknown) => open.delete(own) && open.size === 0 && reader.cancel(reason);
      return new ReadableStream({ start, pull, cancel }, { highWaterMark: 0 });
    };
    return [branch(), branch()];
  }

  async pipeTo(target: WritableStream, options: PipeOptions = {}): Promise<void> {
    const [reader, writer] = [this.getReader(), target.getWriter()];
    const interrupt = () => reader.releaseLock();
    options.signal?.addEventListener("abort", interrupt);
    try {
      options.signal?.throwIfAborted();
      for (let step = await reader.read(); !step.done; step = await reader.read()) await writer.write(step.value);
      if (!options.preventClose) await writer.close();
    } catch (error) {
      const reason = options.signal?.aborted ? options.signal.reason : error;
      await Promise.allSettled([
        options.preventAbort || writer.abort(reason),
        options.preventCancel || this.#cancel(reason),
      ]);
      throw reason;
    } finally {
      options.signal?.removeEventListener("abort", interrupt);
      reader.releaseLock();
      writer.releaseLock();
    }
  }

  pipeThrough(pair: { readable: ReadableStream; writable: WritableStream }, options?: PipeOptions): ReadableStream {
    this.pipeTo(pair.writable, options).catch(() => {}); // the reader at the far end hears of it
    return pair.readable;
  }

  values(options?: PipeOptions): AsyncIterableIterator<unknown> {
    const reader = this.getReader();
    return {
      async next() {
        const step = await reader.read();
        if (step.done) reader.releaseLock();
        return step;
      },
      async return(value) {
        if (!options?.preventCancel) await reader.cancel(value);
        reader.releaseLock();
        return { value, done: true };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<unknown> {
    return this.values();
  }

  get [Symbol.toStringTag](): string {
    return "ReadableStream";
  }
}

interface Sink {
  start?(controller: Pick<Controller, "error">): unknown;
  write?(chunk: unknown, controller: Pick<Controller, "error">): unknown;
  close?(): unknown;
  abort?(reason: unknown): unknown;
}

export class WritableStream {
  #sink: Sink;
  #strategy: Strategy | undefined;
  #room: number;
  #closed = quiet<void>();
  #closing = false;
  #failure: [unknown] | undefined;
  #locked = false;
  /** Settles when the sink has done all that it was asked to. */
  #idle: Promise<unknown>;
  #controller = {
    error: (reason: unknown): void => {
      this.#failure ??= [reason];
      this.#closed.reject(reason);
    },
  };

  constructor(sink: Sink = {}, strategy?: Strategy) {
    this.#sink = sink;
    this.#strategy = strategy;
    this.#room = capacity(strategy, 1);
    this.#idle = Promise.resolve(sink.start?.(this.#controller)).catch(this.#controller.error);
  }

  #ask(size: number, work: () => unknown): Promise<void> {
    const refused = this.#closing && new TypeError("Invalid state: WritableStream is closed");
    this.#room -= size;
    const done = this.#idle.then(async () => {
      try {
        if (this.#failure || refused) throw this.#failure ? this.#failure[0] : refused;
        await work();
      } finally {
        this.#room += size;
      }
    });
    this.#idle = done.catch((error) => refused || this.#controller.error(error));
    return done;
  }

  get locked(): boolean {
    return this.#locked;
  }

  close(): Promise<void> {
    const done = this.#ask(0, async () => {
      await this.#sink.close?.();
      this.#closed.resolve();
    });
    this.#closing = true;
    return done;
  }

  async abort(reason?: unknown): Promise<void> {
    if (this.#failure || this.#closing) return;
    this.#controller.error(reason);
    await this.#sink.abort?.(reason);
  }

  getWriter() {
    if (this.#locked) throw new TypeError("Invalid state: WritableStream is locked");
    this.#locked = true;
    const stream = this;
    return {
      closed: this.#closed.promise,
      get desiredSize(): number | null {
        return stream.#failure ? null : stream.#room;
      },
      get ready(): Promise<unknown> {
        return stream.#room > 0 ? Promise.resolve() : stream.#idle;
      },
      write: (chunk: unknown) =>
        this.#ask(sizeOf(chunk, this.#strategy), () => this.#sink.write?.(chunk, this.#controller)),
      close: () => this.close(),
      abort: (reason: unknown) => this.abort(reason),
      releaseLock: () => {
        this.#locked = false;
      },
    };
  }

  get [Symbol.toStringTag](): string {
    return "WritableStream";
  }
}

type Transforming = Pick<Controller, "enqueue" | "error"> & { terminate(): void };

interface Transformer {
  start?(controller: Transforming): unknown;
  transform?(chunk: unknown, controller: Transforming): unknown;
  flush?(controller: Transforming): unknown;
}

export class TransformStream {
  readonly readable: ReadableStream;
  readonly writable: WritableStream;

  constructor(transformer: Transformer = {}, writing?: Strategy, reading?: Strategy) {
    let [output, input] = [] as unknown as [Controller, Pick<Controller, "error">];
    let wanted = quiet<void>();
    const stop = (reason: unknown) => {
      input.error(reason);
      wanted.reject(reason);
    };
    const controller: Transforming = {
      enqueue(chunk) {
        wanted = quiet();
        output.enqueue(chunk);
      },
      error(reason) {
        output.error(reason);
        stop(reason);
      },
      terminate() {
        output.close();
        stop(new TypeError("Invalid state: TransformStream has been terminated"));
      },
    };
    const guarded = (work: () => unknown) =>
      Promise.try(work).catch((error) => {
        output.error(error);
        throw error;
      });
    const source: Source = {
      start(given) {
        output = given;
      },
      pull: () => wanted.resolve(),
      cancel: stop,
    };
    const transform = transformer.transform?.bind(transformer) ?? controller.enqueue;
    const sink: Sink = {
      start(given) {
        input = given;
        return guarded(() => transformer.start?.(controller));
      },
      write: (chunk) => wanted.promise.then(() => guarded(() => transform(chunk, controller))),
      close: () => guarded(() => transformer.flush?.(controller)).then(output.close),
      abort: controller.error,
    };
    this.readable = new ReadableStream(source, { highWaterMark: capacity(reading, 0), size: reading?.size });
    this.writable = new WritableStream(sink, writing);
  }

  get [Symbol.toStringTag](): string {
    return "TransformStream";
  }
}

export class TextDecoderStream extends TransformStream {
  constructor(...settings: ConstructorParameters<typeof TextDecoder>) {
    const decoder = new TextDecoder(...settings);
    const pass = (text: string, controller: Transforming) => text && controller.enqueue(text);
    super({
      transform: (chunk, controller) => pass(decoder.decode(chunk, { stream: true }), controller),
      flush: (controller) => pass(decoder.decode(), controller),
    });
  }
}

export class TextEncoderStream extends TransformStream {
  constructor() {
    super({ transform: (chunk, controller) => controller.enqueue(utf8(`${chunk}`)) });
  }
}

/** The streams that only stand for a body which is there already. Until one is read, that can be taken instead. */
export const wholeBodies = new WeakMap<object, string | Bytes>();

export function streamOf(content: string | Bytes): ReadableStream {
  const pull = (controller: Controller) => {
    if (content.length > 0) controller.enqueue(typeof content === "string" ? utf8(content) : content.slice());
    controller.close();
  };
  const stream = new ReadableStream({ pull }, { highWaterMark: 0 });
  wholeBodies.set(stream, content);
  return stream;
}

export async function readAll(stream: ReadableStream): Promise<Bytes> {
  const reader = stream.getReader();
  const parts: Bytes[] = [];
  for (let step = await reader.read(); !step.done; step = await reader.read()) {
    if (!(step.value instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
    parts.push(bytesOf(step.value) as Bytes);
  }
  return joinBytes(parts);
}
