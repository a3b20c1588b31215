// The packets of the protocol of MySQL and MariaDB.

import type { Inbox } from "../inbox.ts";

export interface Packet {
  /** With the headers. */
  readonly bytes: Buffer;
  readonly payload: Buffer;
}

/** A payload of this length goes on in the next packet. */
export const longest = 0xffffff;

export function takePacket(inbox: Inbox): Packet | undefined {
  const { bytes } = inbox;
  const parts: Buffer[] = [];
  let end = 0;
  for (let length = longest; length === longest; ) {
    if (bytes.length < end + 4) return undefined;
    length = bytes.readUIntLE(end, 3);
    end += 4 + length;
    if (bytes.length < end) return undefined;
    parts.push(bytes.subarray(end - length, end));
  }
  return { bytes: inbox.take(end), payload: Buffer.concat(parts) };
}

export function commandPacket(...parts: Buffer[]): Buffer {
  const packet = Buffer.concat([Buffer.alloc(4), ...parts]);
  packet.writeUIntLE(packet.length - 4, 0, 3);
  return packet;
}

export const commands = {
  quit: 0x01,
  useDatabase: 0x02,
  query: 0x03,
  statistics: 0x09,
  ping: 0x0e,
  changeUser: 0x11,
  prepare: 0x16,
  execute: 0x17,
  longData: 0x18,
  closeStatement: 0x19,
  resetStatement: 0x1a,
  setOption: 0x1b,
  fetch: 0x1c,
  resetConnection: 0x1f,
  bulkExecute: 0xfa,
};

export const capabilities = { compress: 0x20, tls: 0x800, noEOF: 1 << 24, zstd: 1 << 26, queryAttributes: 1 << 27 };
export const statuses = { inTransaction: 0x1, autocommit: 0x2, moreResults: 0x8, cursor: 0x40 };

/** Reads the fields of a payload in order. */
export class Fields {
  private readonly payload: Buffer;
  private at: number;

  constructor(payload: Buffer, start = 0) {
    this.payload = payload;
    this.at = start;
  }

  take(count: number): Buffer {
    this.at += count;
    return this.payload.subarray(this.at - count, this.at);
  }

  rest(): Buffer {
    return this.take(this.payload.length - this.at);
  }

  int(size: number): number {
    return this.take(size).readUIntLE(0, size);
  }

  /** A length-encoded integer. */
  count(): number {
    const first = this.int(1);
    if (first === 0xfe) return Number(this.take(8).readBigUInt64LE());
    return first < 0xfc ? first : this.int(first - 0xfa);
  }

  /** A length-encoded string. */
  string(): Buffer | null {
    if (this.payload[this.at] !== 0xfb) return this.take(this.count());
    this.at++;
    return null;
  }
}

export interface Type {
  readonly code: number;
  readonly unsigned: boolean;
}

export interface Column extends Type {
  readonly name: string;
}

export function readColumn(payload: Buffer): Column {
  const fields = new Fields(payload);
  const [name] = Array.from({ length: 5 }, () => fields.string()).slice(4);
  // MariaDB may put more in the middle, so these are found from the end.
  const flags = payload.readUInt16LE(payload.length - 5);
  return { name: String(name), code: payload.readUInt8(payload.length - 6), unsigned: (flags & 0x20) !== 0 };
}

const integerSizes: Record<number, number> = { 1: 1, 2: 2, 3: 4, 8: 8, 9: 4, 13: 2 };
const types = { float: 4, double: 5, null: 6, timestamp: 7, date: 10, time: 11, datetime: 12 };

export function readText(fields: Fields, { code }: Type): string | number | null {
  const text = fields.string()?.toString() ?? null;
  const isNumber = code in integerSizes || code === types.float || code === types.double;
  return isNumber && String(Number(text)) === text ? Number(text) : text;
}

export function readBinary(fields: Fields, { code, unsigned }: Type): string | number | bigint | null {
  const size = integerSizes[code];
  if (size === 8) {
    const value = unsigned ? fields.take(8).readBigUInt64LE() : fields.take(8).readBigInt64LE();
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  if (size) return unsigned ? fields.int(size) : fields.take(size).readIntLE(0, size);
  if (code === types.float) return fields.take(4).readFloatLE();
  if (code === types.double) return fields.take(8).readDoubleLE();
  if (code === types.null) return null;
  const bytes = fields.string() ?? Buffer.alloc(0);
  if (![types.timestamp, types.date, types.time, types.datetime].includes(code)) return bytes.toString();
  const moment = Buffer.concat([bytes], 8);
  const digits = (start: number, end: number) => [...moment.subarray(start, end)].map((n) => `${n}`.padStart(2, "0"));
  if (code === types.time) return digits(5, 8).join(":");
  return `${moment.readUInt16LE()}-${digits(2, 4).join("-")} ${digits(4, 7).join(":")}`;
}

export const hasBit = (bitmap: Buffer, index: number) => (((bitmap[index >> 3] ?? 0) >> (index & 7)) & 1) === 1;
