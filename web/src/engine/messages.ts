// What the page and its Web Worker say to each other.

import type { Bytes } from "./transport.ts";

export type ToWorker = { module: WebAssembly.Module } | { route: string; body: Blob | string };

/** An answer is any number of chunks, then one of the other messages. */
export type FromWorker =
  | { type: "chunk"; bytes: Bytes }
  | { type: "done"; memory: number; refusal?: string }
  | { type: "died"; reason: string };
