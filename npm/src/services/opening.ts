// A client that was made just before the search may still be connecting. A conversation cannot be joined in the
// midst of its handshake, and the driver would send what the body has queued when that ends, in no schedule.

import { Socket } from "node:net";
import { setImmediate, setTimeout } from "node:timers/promises";
import { activeHandles } from "./sites.ts";

/** No protocol is known yet, so a handshake counts as over after so many milliseconds without a byte. */
const silence = 250;
const patience = 3000;

const isOpening = (handle: unknown): handle is Socket =>
  handle instanceof Socket &&
  (handle.connecting || (handle.remotePort !== undefined && handle.bytesRead === 0 && handle.bytesWritten > 0));

/** Resolves when the connections that are being opened are ready, or have had their time. */
export async function letConnectionsOpen(): Promise<void> {
  await setImmediate(); // drivers begin to connect a tick after they are made
  const opening = activeHandles().filter(isOpening);
  const progress = () => opening.map((socket) => `${socket.bytesRead} ${socket.bytesWritten}`).join();
  for (let waited = 0; opening.length > 0 && waited < patience; waited += silence) {
    const before = progress();
    await setTimeout(silence);
    await setImmediate(); // on a busy machine, bytes may have come and not been read
    if (progress() === before && !opening.some((socket) => socket.connecting)) return;
  }
}
