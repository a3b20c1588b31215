// Tells the application's timers from those that belong to no schedule.

import fs from "node:fs";
import { type Running, stackBelow } from "../text/places.ts";

/** What stands between a caller and its timer. */
const relays = /^node:(internal\/(async_hooks|timers|promise_hooks|util|per_context)|timers|util)\b/;

/** Vitest talks to its main process from within a test, with time-outs that have to stay real. */
const runner = /[\\/]node_modules[\\/](@vitest|vitest|vite|vite-node)[\\/]/;

/** Node's HTTP keeps timers for its caches and idle sockets, which only some runs set. */
const transport =
  /^node:(_http|_tls|https?|net|tls|dns|internal\/(http|tls|net|deps\/undici|stream_base))|[\\/]node_modules[\\/]undici[\\/]/;

/** Database drivers, their pools, and what starts up on a server's first request. */
const packages = [
  "pg|pg-[a-z-]+|pgpass|postgres|mysql2?|mariadb|ioredis|iovalkey|redis|@redis|mongodb",
  "knex|tarn|sequelize|sequelize-pool|@sequelize|typeorm|@prisma|\\.prisma",
  "agentkeepalive|avvio|fastify|light-my-request",
];
const driver = new RegExp(`[\\\\/]node_modules[\\\\/](${packages.join("|")})[\\\\/]`);

/** graceful-fs reads the clock whenever anyone closes a file, also Hocket or `require`, for a queue that is mostly empty. */
const bookkeeper = /[\\/]node_modules[\\/]graceful-fs[\\/]/;

/** The files whose code has called into Hocket, the nearest first. */
export function callingFiles(depth: number, below: Running = callingFiles): string[] {
  const files = stackBelow(below, depth).map((site) => site.getFileName());
  return files.filter((file): file is string => Boolean(file) && file !== __filename && !relays.test(file as string));
}

export const callingFile = () => callingFiles(11)[0] ?? "";

export const isRunners = (file: string) => runner.test(file);
export const isDriver = (file: string) => file.startsWith("node:") || transport.test(file) || driver.test(file);
/** It takes a stack only if graceful-fs has left its mark. */
export const ofBookkeeper = () => Symbol.for("graceful-fs.queue") in fs && bookkeeper.test(callingFile());
export const isTransport = (file: string) => transport.test(file);
