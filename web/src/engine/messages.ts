// What the page and its Web Worker say to each other.

import type { Bytes } from "./transport.ts";

export interface EngineRequest {
  route: string;
  body: Blob | string;
  /** The lines to the other workers that share the request: to each helper, or to the lead. */
  team?: { helping: boolean; ports: MessagePort[] };
}

export type ToWorker = { module: WebAssembly.Module } | EngineRequest;

/** An answer is any number of chunks, then one of the other messages. */
export type FromWorker =
  | { type: "chunk"; bytes: Bytes }
  | { type: "done"; memory: number; refusal?: string }
  | { type: "died"; reason: string };
