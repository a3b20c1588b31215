// Files, and the forms that carry them.
import { inspect, parseMultipart } from "host";
import { Fields, wellFormed } from "./fields";
import type { ReadableStream } from "./streams";
import { asText, type Bytes, bytesOf, fromUTF8, joinBytes, utf8 } from "./text";

interface Options {
  type?: string;
  lastModified?: number;
}

/** The bytes themselves, which the caller must not change. */
export let contentOf: (blob: Blob) => Bytes;

export class Blob {
  #bytes: Bytes;
  #type: string;

  static {
    contentOf = (blob) => blob.#bytes;
  }

  constructor(parts: Iterable<unknown> = [], options?: Options) {
    if (typeof parts !== "object") throw new TypeError('The "sources" argument must be a sequence');
    const read = (part: unknown) => (part instanceof Blob ? part.#bytes : (bytesOf(part) ?? utf8(`${part}`)));
    this.#bytes = joinBytes(Array.from(parts, read));
    this.#type = `${options?.type ?? ""}`.toLowerCase();
    if (/[^ -~]/.test(this.#type)) this.#type = "";
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes(): Promise<Bytes> {
    return this.#bytes.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#bytes.slice().buffer;
  }

  async text(): Promise<string> {
    return asText(this.#bytes);
  }

  stream(): ReadableStream {
    return (require("./streams") as typeof import("./streams")).streamOf(this.#bytes);
  }

  get [Symbol.toStringTag](): string {
    return "Blob";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `${this.constructor.name} ${inspect({ size: this.size, type: this.type, ...(this as object) })}`;
  }
}

export class File extends Blob {
  readonly name: string;
  readonly lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options?: Options) {
    super(parts, options);
    this.name = wellFormed(name);
    this.lastModified = options?.lastModified ?? Date.now();
  }

  override get [Symbol.toStringTag](): string {
    return "File";
  }
}

export class FormData extends Fields<string | File> {
  protected toValue(value: unknown, file?: string): string | File {
    if (!(value instanceof Blob)) return wellFormed(value);
    return value instanceof File && file === undefined ? value : new File([value], file ?? "blob", value);
  }

  get [Symbol.toStringTag](): string {
    return "FormData";
  }
}

export function toMultipart(form: FormData): [body: Bytes, type: string] {
  const boundary = `----formdata-${(require("./crypto") as typeof import("./crypto")).crypto.randomUUID()}`;
  const quoted = (name: string) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${value.replace(/\r\n?|\n/g, "\r\n")}\r\n`];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return [contentOf(new Blob([...parts, `--${boundary}--\r\n`])), `multipart/form-data; boundary=${boundary}`];
}

export function toForm(body: Bytes, type: string): FormData {
  const form = new FormData();
  if (/^application\/x-www-form-urlencoded\s*(;|$)/i.test(type)) {
    const { URLSearchParams } = require("./url") as typeof import("./url");
    for (const [name, value] of new URLSearchParams(`?${fromUTF8(body)}`)) form.append(name, value);
  } else if (/^multipart\/form-data\s*;/i.test(type)) {
    const unquoted = (name: string) => name.replace(/%(22|0D|0A)/g, decodeURIComponent);
    for (const { name, file, data, type: own } of parseMultipart(body, type)) {
      const bytes = new Uint8Array(data);
      const value =
        file === undefined ? fromUTF8(bytes) : new File([bytes], unquoted(file), { type: own || "text/plain" });
      form.append(unquoted(name), value);
    }
  } else {
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  }
  return form;
}
