// Tells a driver's own business from the application's: its timers, its handshake's hashes, its look at the clock.
// A cold connection has more of that than a warm one, so none of it may be part of a schedule.

import { callingFiles, isDriver, isTransport } from "../node/callers.ts";
import type { Run } from "../run/run.ts";
import { isUsers, type Running } from "../text/places.ts";
import { inHandshake } from "./lineage.ts";

const loader = /^node:internal\/modules\/esm\/(load|translators|module_job)\b/;

/** Whose code is calling. A "package" is any other than a driver. */
export function caller(run: Run, below?: Running): "driver" | "package" | "application" {
  // Each frame costs time, and mostly the nearest one decides.
  const near = inHandshake(run) ? [] : callingFiles(below ? 1 : 12, below);
  const files = near.some((file) => !file.startsWith("node:")) ? near : callingFiles(24);
  const inNode = files.findIndex((file) => !file.startsWith("node:"));
  const nodes = inNode < 0 ? files : files.slice(0, inNode);
  if (nodes.some((file) => isTransport(file) || loader.test(file))) return "driver";
  const nearest = files[inNode];
  if (nearest && isDriver(nearest)) return "driver";
  if (inHandshake(run) && !files.some(isUsers)) return "driver";
  return isUsers(nearest) ? "application" : "package";
}
