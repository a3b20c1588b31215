// The part of sizing that is in the first download.

import type { Transport } from "../engine/transport.ts";
import { messageOf } from "../format.ts";
import { notify } from "../views/notice.ts";

/** Opens the dialog that sizes a pool for these logs, or with none, for a sample. */
export function sizeLogs(transport: Transport, files: File[]): void {
  import("./view.ts").then(
    ({ openSizing }) => openSizing(transport, files),
    (error) => notify(`This part of the page could not be loaded (${messageOf(error)}). Check the connection.`),
  );
}
