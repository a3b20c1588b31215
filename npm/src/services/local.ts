// A server in this process. Its handler is the run's own code, so a request is over, for now, when every
// byte has crossed and nothing is left to run.

import type { Connection } from "./connection.ts";

/** Says whether bytes, or the end of a stream, are between the two ends of a connection. */
export function crossing(connection: Connection): boolean {
  const { peer, tap, running } = connection;
  const client = tap.socket;
  if (!peer) return connection.site.local && running !== undefined && running.piece === undefined;
  // A handler that has not read its request yet holds the rest of it back.
  const serverReads = !peer.destroyed && !peer.readableEnded && peer._handle?.reading === true;
  if (connection.closed || client.writableFinished) return serverReads && !peer.writableEnded;
  const toServer = tap.hasUnsent || (client._handle?.bytesWritten ?? 0) > peer.bytesRead;
  const toClient = peer.bytesWritten > client.bytesRead || peer.writableEnded || peer.destroyed;
  return (toServer && serverReads) || (toClient && !connection.ended);
}
