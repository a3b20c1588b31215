// Starts the engine once, at build time, and writes the state that it then has back into its file. A test then
// compiles none of Go's start-up code, and copies a few stretches of memory where the linker left 50,000.
//
//   node snapshot.js engine.wasm

import { readFileSync, writeFileSync } from "node:fs";
import { instantiate } from "../src/engine/instantiate.ts";

type Bytes = Uint8Array<ArrayBuffer>;

const Section = { memory: 5, globals: 6, exports: 7, data: 11 };
const Opcode = { i32: 0x41, i64: 0x42, end: 0x0b };
const [i32, i64, mutable, isGlobal] = [0x7f, 0x7e, 1, 3];
const headerSize = 8;
const pageSize = 1 << 16;
const blockSize = 1024;

/** Reads an unsigned LEB128 number, and gives it and where it ends. */
function readNumber(bytes: Bytes, start: number): [number, number] {
  const end = start + bytes.subarray(start).findIndex((byte) => byte < 0x80) + 1;
  return [bytes.subarray(start, end).reduceRight((value, byte) => value * 128 + (byte & 0x7f), 0), end];
}

/** Signed LEB128, which for a number from 0 up is also unsigned. */
function number(value: number | bigint): number[] {
  const low = Number(BigInt(value) & 0x7fn);
  const rest = BigInt(value) >> 7n;
  return rest === (low & 0x40 ? -1n : 0n) ? [low] : [low | 0x80, ...number(rest)];
}

const concat = (...parts: (Bytes | number[])[]): Bytes => Buffer.concat(parts.map((part) => new Uint8Array(part)));
const sized = (bytes: Bytes) => concat(number(bytes.length), bytes);
const vector = (items: Bytes[]) => concat(number(items.length), ...items);

/** Gives the module with each section as change makes it. */
function rewrite(wasm: Bytes, change: (id: number, content: Bytes) => Bytes): Bytes {
  const parts = [wasm.subarray(0, headerSize)];
  for (let at = headerSize; at < wasm.length; ) {
    const id = wasm[at] as number;
    const [size, start] = readNumber(wasm, at + 1);
    at = start + size;
    parts.push(concat([id], sized(change(id, wasm.subarray(start, at)))));
  }
  return concat(...parts);
}

/** Go keeps its registers in globals, which it does not export. */
function exportGlobals(wasm: Bytes): Bytes {
  let globals = 0;
  return rewrite(wasm, (id, content) => {
    const [count, start] = readNumber(content, 0);
    if (id === Section.globals) globals = count;
    if (id !== Section.exports) return content;
    const added = Array.from({ length: globals }, (_, i) => concat(sized(Buffer.from(`global ${i}`)), [isGlobal, i]));
    return concat(number(count + globals), content.subarray(start), ...added);
  });
}

/** A data segment for each stretch of blocks that are not all zero. */
function segments(memory: Bytes): Bytes[] {
  const isUsed = (at: number) => memory.subarray(at, at + blockSize).some((byte) => byte !== 0);
  const found = [];
  for (let start = 0, end = 0; start < memory.length; start = end + blockSize) {
    end = start;
    while (isUsed(end)) end += blockSize;
    if (end > start) found.push(concat([0, Opcode.i32], number(start), [Opcode.end], sized(memory.slice(start, end))));
  }
  return found;
}

function globalOf({ value }: WebAssembly.Global): Bytes {
  const [type, constant] = typeof value === "bigint" ? [i64, Opcode.i64] : [i32, Opcode.i32];
  return concat([type, mutable, constant], number(value), [Opcode.end]);
}

const file = process.argv.at(-1) as string;
const wasm = readFileSync(file);
const started = instantiate(exportGlobals(wasm), () => 1n); // so that any real clock is later
(started._initialize as () => void)();
const memory = new Uint8Array((started.memory as WebAssembly.Memory).buffer);
const replaced: Record<number, Bytes> = {
  [Section.memory]: vector([concat([0], number(memory.length / pageSize))]),
  [Section.globals]: vector(
    Object.values(started)
      .filter((value) => value instanceof WebAssembly.Global)
      .map(globalOf),
  ),
  [Section.data]: vector(segments(memory)),
};
writeFileSync(
  file,
  rewrite(wasm, (id, content) => replaced[id] ?? content),
);
