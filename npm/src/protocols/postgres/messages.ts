// The messages of PostgreSQL's protocol, version 3.

import type { Inbox } from "../inbox.ts";

export interface Message {
  /** A letter. The first messages of a client have none. */
  readonly type: string;
  readonly bytes: Buffer;
}

export function takeMessage(inbox: Inbox, typed = true): Message | undefined {
  const offset = Number(typed);
  if (inbox.length < offset + 4) return undefined;
  const { bytes } = inbox;
  const length = bytes.readInt32BE(offset);
  const type = bytes.toString("latin1", 0, offset);
  if (length < 4 || length > (typed ? 2 ** 30 : 10_000) || !/^[\da-zA-Z]?$/.test(type)) {
    throw new Error("a connection does not speak PostgreSQL's protocol; check the scheme and port in services");
  }
  return inbox.length < offset + length ? undefined : { type, bytes: inbox.take(offset + length) };
}

/** Reads the fields of a message in order. */
export class Fields {
  private readonly bytes: Buffer;
  private at = 5;

  constructor(message: Message) {
    this.bytes = message.bytes;
  }

  take(count: number): Buffer {
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  int16(): number {
    return this.take(2).readUInt16BE();
  }

  int32(): number {
    return this.take(4).readInt32BE();
  }

  letter(): string {
    return this.take(1).toString("latin1");
  }

  string(): string {
    const bytes = this.take(this.bytes.indexOf(0, this.at) + 1 - this.at);
    return bytes.toString("utf8", 0, bytes.length - 1);
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.int16() }, read);
  }

  /** The values of a row, or the parameters of a Bind. */
  values(): (Buffer | null)[] {
    return this.list(() => {
      const length = this.int32();
      return length < 0 ? null : this.take(length);
    });
  }
}

export interface Column {
  readonly name: string;
  readonly type: number;
}

export function readColumns(description: Message): Column[] {
  const fields = new Fields(description);
  return fields.list(() => ({ name: fields.string(), type: fields.take(18).readUInt32BE(6) }));
}

export interface ServerError {
  readonly fatal: boolean;
  readonly code: string;
  readonly message: string;
}

export function readError(error: Message): ServerError {
  const fields = error.bytes.toString("utf8", 5).split("\0");
  const field = (letter: string) => fields.find((text) => text[0] === letter)?.slice(1) ?? "";
  return { fatal: field("V") !== "ERROR", code: field("C"), message: field("M") };
}

const types = { bool: 16, int8: 20, int2: 21, int4: 23, json: 114, float4: 700, float8: 701, jsonb: 3802 };

/** A value as JavaScript would show it. Of the binary formats, only those of whole numbers are read. */
export function decode(bytes: Buffer | null, type: number | undefined, binary: boolean) {
  if (bytes === null) return null;
  if (binary && type === types.int8) return bytes.readBigInt64BE();
  if (binary) return type === types.int2 || type === types.int4 ? bytes.readIntBE(0, bytes.length) : bytes;
  const text = bytes.toString();
  if (type === types.bool) return /^[ty1]|^on/i.test(text);
  const isNumber = [types.int2, types.int4, types.int8, types.float4, types.float8].includes(type ?? 0);
  return isNumber && String(Number(text)) === text ? Number(text) : text;
}

/** One format stands for all values, and none for text. */
export const isBinary = (formats: readonly number[], index: number) => (formats[index] ?? formats[0]) === 1;
