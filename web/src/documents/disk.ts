// Under `hocket play`, the page follows the given file and its imports as they change on disk.

import type { App } from "../app.ts";
import type { HttpTransport, OnDisk } from "../engine/http.ts";
import { messageOf } from "../format.ts";
import { notify } from "../views/notice.ts";
import { toDocument } from "./document.ts";
import type { Given } from "./workspace.ts";

const pollMs = 400;

/** Opens the page's first document, and from then on follows the disk. */
export async function startFromDisk(app: App, server: HttpTransport): Promise<void> {
  const { store, workspace } = app;
  const read = async (disk: OnDisk): Promise<Given> => (disk.trace ? server.trace(disk.file) : toDocument(disk));
  let taken: OnDisk | undefined;
  let given: Given | undefined;
  try {
    taken = await server.onDisk();
    if (!taken) return await workspace.start();
    given = await read(taken);
    store.set({ disk: taken.imports, diskPath: taken.path ?? "", onDisk: given instanceof File ? undefined : given });
  } catch (error) {
    await workspace.start();
    notify(messageOf(error));
  }
  if (given) await workspace.start(given);

  let seen = taken;
  async function look(): Promise<void> {
    const before = seen;
    seen = await server.onDisk();
    // A file may be in the middle of being written, so a change counts once it has held for two looks.
    if (!seen || seen.version !== before?.version || seen.version === taken?.version) return;
    taken = seen;
    await take(app, await read(seen), seen.imports);
  }
  // While the server or the file is away there is nothing to follow, and a run says what is wrong.
  const poll = () => setTimeout(() => (document.hidden ? poll() : look().then(poll, poll)), pollMs);
  poll();
}

async function take({ store, workspace }: App, given: Given, imports: string): Promise<void> {
  const { given: isOpen, origin } = workspace.provenance;
  if (given instanceof File) {
    if (isOpen && workspace.showsFile) await workspace.openGiven(given).catch((error) => notify(messageOf(error)));
    return;
  }
  store.set({ onDisk: given });
  // Edits made on the page stay, unless the disk now has just those.
  if (isOpen && given.source !== origin && [origin, given.source].includes(store.state.source)) workspace.follow(given);
  if (imports !== store.state.disk) store.set({ disk: imports });
}
