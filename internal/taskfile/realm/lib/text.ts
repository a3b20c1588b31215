// Between text and bytes.
import { decodeText, encodeText } from "host";
import { DOMException } from "./errors";

export type Bytes = Uint8Array<ArrayBuffer>;

/** A view of the bytes of a buffer, or of any view of one. Anything else has none. */
export function bytesOf(source: unknown): Bytes | undefined {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (!ArrayBuffer.isView(source)) return undefined;
  return new Uint8Array(source.buffer as ArrayBuffer, source.byteOffset, source.byteLength);
}

export function joinBytes(parts: Bytes[]): Bytes {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

export const utf8 = (text: string): Bytes => new Uint8Array(encodeText(text));
export const fromUTF8 = (bytes: Uint8Array): string => decodeText(bytes, "utf-8", true)[0];

/** Reads a body or a file as `text()` does, without a byte-order mark. */
export function asText(content: string | Uint8Array): string {
  const text = typeof content === "string" ? content.toWellFormed() : fromUTF8(content);
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Bytes {
    return utf8(`${text}`);
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = utf8(text);
    let written = Math.min(bytes.length, target.length);
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--; // never part of a character
    target.set(bytes.subarray(0, written));
    return { read: fromUTF8(bytes.subarray(0, written)).length, written };
  }
}

const encodings: Record<string, RegExp> = {
  "utf-8": /^(unicode-1-1-)?utf-?8$/,
  "utf-16le": /^(utf-16(le)?|ucs-2)$/,
  "utf-16be": /^utf-16be$/,
  "windows-1252": /^(windows-1252|cp1252|latin1|iso-?8859-1|(us-)?ascii)$/,
};

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  /** The start of a character that a later chunk may complete. */
  #rest: Bytes | undefined;
  #begun = false;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    const name = label.trim().toLowerCase();
    const encoding = name === "utf-8" ? name : Object.keys(encodings).find((known) => encodings[known]?.test(name));
    if (!encoding) {
      throw new RangeError(`The "${label}" encoding is not supported; there are ${Object.keys(encodings).join(", ")}`);
    }
    this.encoding = encoding;
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(source: unknown = new ArrayBuffer(0), options?: { stream?: boolean }): string {
    const given = bytesOf(source);
    if (!given) throw new TypeError('The "input" argument must be an ArrayBuffer or a view of one');
    const bytes = this.#rest?.length ? joinBytes([this.#rest, given]) : given;
    const more = Boolean(options?.stream);
    const [text, used, valid] = decodeText(bytes, this.encoding, !more);
    const skipsMark = !this.#begun && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#rest = bytes.slice(used);
    this.#begun = more && (this.#begun || text !== "");
    if (this.fatal && !valid) throw new TypeError(`The encoded data was not valid for encoding ${this.encoding}`);
    return skipsMark ? text.slice(1) : text;
  }
}

export function btoa(data: unknown): string {
  const text = `${data}`;
  if (/[\u0100-\uffff]/.test(text)) throw new DOMException("Invalid character", "InvalidCharacterError");
  return Uint8Array.from(text, (character) => character.charCodeAt(0)).toBase64();
}

export function atob(data: unknown): string {
  let bytes: Bytes;
  try {
    bytes = Uint8Array.fromBase64(`${data}`);
  } catch {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
  return decodeText(bytes, "bytes", true)[0];
}
