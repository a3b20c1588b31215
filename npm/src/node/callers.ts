// Tells the application's timers from those that belong to no schedule.

import { stackBelow } from "../text/places.ts";

/** What stands between a caller and its timer. */
const relays = /^node:(internal\/(async_hooks|timers|promise_hooks|util|per_context)|timers|util)\b/;

/** Vitest talks to its main process from within a test, with time-outs that have to stay real. */
const runner = /[\\/]node_modules[\\/](@vitest|vitest|vite|vite-node)[\\/]/;

/** Node's HTTP keeps timers for its caches and idle sockets, which only some runs set. */
const transport =
  /^node:(_http|_tls|https?|net|tls|dns|internal\/(http|tls|net|deps\/undici|stream_base))|[\\/]node_modules[\\/]undici[\\/]/;

/** Database drivers and their pools. */
const driver =
  /[\\/]node_modules[\\/](pg|pg-\w+|postgres|mysql2?|mariadb|ioredis|@?redis|mongodb|tarn|\w+-pool|knex|sequelize|typeorm|@prisma)[\\/]/;

/** The file whose code has called into Hocket, by way of Node's timers or directly. */
export function callingFile(): string {
  for (const site of stackBelow(callingFile, 10)) {
    const file = site.getFileName();
    if (file && file !== __filename && !relays.test(file)) return file;
  }
  return "";
}

export const isRunners = (file: string) => runner.test(file);
export const isDriver = (file: string) => file.startsWith("node:") || transport.test(file) || driver.test(file);
export const isTransport = (file: string) => transport.test(file);
