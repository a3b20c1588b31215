// Redis's serialization protocol, versions 2 and 3. Text is kept as latin1, one character a byte, so keys stay whole.

import type { Inbox } from "../inbox.ts";

export interface Frame {
  /** Its first character. */
  readonly type: string;
  readonly bytes: Buffer;
  /** Of a string, a number or an error. */
  readonly text: string | null;
  /** Of an array, a set, a map or a push. */
  readonly items: readonly Frame[] | undefined;
}

export function takeFrame(inbox: Inbox): Frame | undefined {
  const frame = readFrame(inbox.bytes, 0);
  if (frame) inbox.take(frame.bytes.length);
  return frame;
}

function readFrame(bytes: Buffer, start: number): Frame | undefined {
  if (start >= bytes.length) return undefined;
  const type = bytes.toString("latin1", start, start + 1);
  if (!"+-:$*_#,(!=%~>".includes(type)) {
    throw new Error("a connection does not speak Redis's protocol; check the scheme (redis or rediss) and the port");
  }
  const lineEnd = bytes.indexOf("\r\n", start);
  if (lineEnd < 0) return undefined;
  const head = bytes.toString("latin1", start + 1, lineEnd);
  let end = lineEnd + 2;
  const frame = (text: string | null, items?: Frame[]) => ({ type, bytes: bytes.subarray(start, end), text, items });
  if ("+-:#,(".includes(type)) return frame(head);
  if (type === "_" || head === "-1") return frame(null);
  if ("$!=".includes(type)) {
    end += Number(head) + 2;
    return end > bytes.length ? undefined : frame(bytes.toString("latin1", lineEnd + (type === "=" ? 6 : 2), end - 2));
  }
  const items: Frame[] = [];
  while (items.length < Number(head) * (type === "%" ? 2 : 1)) {
    const item = readFrame(bytes, end);
    if (!item) return undefined;
    items.push(item);
    end += item.bytes.length;
  }
  return frame(null, items);
}

export const isError = (frame: Frame) => frame.type === "-" || frame.type === "!";

export const encode = (words: readonly string[]) =>
  Buffer.from(`*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`, "latin1");

export const toUTF8 = (text: string) => Buffer.from(text, "latin1").toString();
export const fromUTF8 = (text: string) => Buffer.from(text).toString("latin1");
