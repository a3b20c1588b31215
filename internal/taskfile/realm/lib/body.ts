// The body of a Request or a Response. It becomes a stream only if the program asks for one.
import type { Blob, FormData } from "./blob";
import type { Headers } from "./headers";
import type { ReadableStream } from "./streams";
import { asText, type Bytes, bytesOf, utf8 } from "./text";
import type { URLSearchParams } from "./url";

export type Whole = string | Bytes;
export type Content = Whole | ReadableStream | null;

const streams = () => require("./streams") as typeof import("./streams");
const blobs = () => require("./blob") as typeof import("./blob");

export const isStream = (content: Content): content is ReadableStream =>
  typeof content === "object" && content !== null && !(content instanceof Uint8Array);

export const textType = "text/plain;charset=UTF-8";

/** Reads what a program gives as a body, with the media type that goes with it. */
export function contentFrom(source: unknown): [Content, type?: string] {
  if (source === undefined || source === null) return [null];
  switch (typeof source === "object" && Reflect.get(source, Symbol.toStringTag)) {
    case "URLSearchParams":
      return [`${source as URLSearchParams}`, "application/x-www-form-urlencoded;charset=UTF-8"];
    case "Blob":
    case "File":
      return [blobs().contentOf(source as Blob), (source as Blob).type];
    case "FormData":
      return blobs().toMultipart(source as FormData);
    case "ReadableStream":
      if ((source as ReadableStream).locked || streams().isDisturbed(source as ReadableStream)) {
        throw new TypeError("Response body object should not be disturbed or locked");
      }
      return [source as ReadableStream];
    case "AsyncGenerator":
      return [streams().ReadableStream.from(source as Iterable<unknown>)];
  }
  const bytes = typeof source === "object" && bytesOf(source);
  return bytes ? [bytes.slice()] : [`${source}`, textType];
}

/** Uses a body up, and gives it as it is. */
export let take: (body: Body) => Content;
/** Gives the content for a clone, and leaves the body usable. */
export let share: (body: Body) => Content;

/** All of a content: at once, unless it is a stream that has yet to be read. */
export const whole = (content: Content): Whole | null | Promise<Whole> =>
  isStream(content) ? streams().readAll(content) : content;

export abstract class Body {
  #content: Content;
  #used: boolean | undefined;
  abstract readonly headers: Headers;

  static {
    take = (body) => {
      const content = typeof body.#content === "string" && !body.#used ? body.#content : body.#usable();
      body.#used = content !== null;
      return content;
    };
    share = (body) => {
      const content = body.#usable();
      if (!isStream(content)) return content;
      const [own, other] = content.tee();
      body.#content = own;
      return other;
    };
  }

  constructor(content: Content) {
    this.#content = content;
  }

  #usable(): Content {
    const content = this.#content;
    if (this.bodyUsed || (isStream(content) && content.locked)) {
      throw new TypeError("Body is unusable: Body has already been read");
    }
    return isStream(content) ? (streams().wholeBodies.get(content) ?? content) : content;
  }

  get body(): ReadableStream | null {
    if (this.#content !== null && !isStream(this.#content)) {
      this.#content = streams().streamOf(this.#content);
      if (this.#used) this.#content.getReader();
    }
    return this.#content;
  }

  get bodyUsed(): boolean {
    return this.#used || (isStream(this.#content) && streams().isDisturbed(this.#content));
  }

  async #read<T>(convert: (content: Whole) => T): Promise<T> {
    return convert((await whole(take(this))) ?? "");
  }

  text(): Promise<string> {
    return this.#read(asText);
  }

  json(): Promise<unknown> {
    return this.#read((content) => JSON.parse(asText(content)));
  }

  bytes(): Promise<Bytes> {
    return this.#read(asBytes);
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return this.#read((content) => asBytes(content).buffer);
  }

  blob(): Promise<Blob> {
    const type = this.headers.get("content-type")?.replace(/;\s+/g, ";");
    return this.#read((content) => new (blobs().Blob)([content], { type }));
  }

  formData(): Promise<FormData> {
    return this.#read((content) => blobs().toForm(asBytes(content), this.headers.get("content-type") ?? ""));
  }
}

const asBytes = (content: Whole): Bytes => (typeof content === "string" ? utf8(content) : content.slice());
