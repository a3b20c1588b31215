// What is too large for localStorage goes into IndexedDB: an opened trace, and a job's input files.

import { allDrafts } from "./drafts.ts";
import { embedded } from "./storage.ts";

export type Attachment = File | Record<string, string>;

const shelf = "attachments";
/** Besides those of drafts, the newest are kept, since a tab that is reloaded may ask for one. */
const mostLoose = 8;

/** Resolves once the transaction is committed. */
async function transact<T>(mode: IDBTransactionMode, use: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  if (embedded) throw new Error("an embedded page stores nothing");
  const database = await new Promise<IDBDatabase>((resolve, reject) => {
    const opening = indexedDB.open("hocket.1");
    opening.onupgradeneeded = () => opening.result.createObjectStore(shelf);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = database.transaction(shelf, mode);
  const request = use(transaction.objectStore(shelf));
  database.close();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Says whether it was kept. Ids must sort by age. */
export function saveAttachment(id: string, attachment: Attachment): Promise<boolean> {
  const owned = new Set<unknown>(allDrafts().map((draft) => draft.attachment));
  return transact("readwrite", (store) => {
    const listing = store.getAllKeys();
    listing.onsuccess = () => {
      for (const old of listing.result.filter((key) => !owned.has(key)).slice(0, -mostLoose)) store.delete(old);
    };
    return store.put(attachment, id);
  }).then(Boolean, () => false);
}

export function loadAttachment<T extends Attachment>(id: string): Promise<T | undefined> {
  return transact<T | undefined>("readonly", (store) => store.get(id)).catch(() => undefined);
}
