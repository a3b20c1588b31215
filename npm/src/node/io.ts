// Tells real asynchronous I/O from the other resources that Node makes.

import * as asyncHooks from "node:async_hooks";

export const threadPool = { crypto: "crypto's thread pool", zlib: "zlib's thread pool" };

const kinds: [types: RegExp, what: string][] = [
  [/^(FSREQ|FILEHANDLE|FSEVENT|STATWATCHER)/, "a file"],
  [/^(TCP|UDP|PIPECONNECT|PIPESERVER|GETADDRINFO|GETNAMEINFO|QUERYWRAP|HTTPCLIENT)/, "the network"],
  [/^PROCESSWRAP$/, "a process"],
  [/^WORKER$/, "a worker"],
];

const ofNode = (asyncHooks as { asyncWrapProviders?: object }).asyncWrapProviders ?? {};

export const isAddons = (type: string) => !(type in ofNode);
export const isCryptoJob = (type: string) => type.endsWith("REQUEST") && type !== "HTTPCLIENTREQUEST";

/** Says whether a new resource may turn out to be I/O. */
export const mayBeIO = (type: string, resource: object) =>
  type !== "TickObject" && !(resource instanceof asyncHooks.AsyncResource);

/**
 * Words the I/O that a resource stands for, if it does. Ask once the code that made it has gone on,
 * since crypto and zlib make the same resources for their synchronous functions.
 */
export function describeIO(type: string, resource: { ondone?: unknown; cb?: unknown }): string | undefined {
  if (isAddons(type)) return `${type}, of a native addon`;
  if (type === "ZLIB") return resource.cb ? threadPool.zlib : undefined;
  if (isCryptoJob(type) && resource.ondone) return threadPool.crypto;
  return kinds.find(([types]) => types.test(type))?.[1];
}
