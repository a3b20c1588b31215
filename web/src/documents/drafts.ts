import type { TaskDocument } from "./document.ts";
import { keys, load, newId, save } from "./storage.ts";

/** A document as it is stored. It only names its input files, in `lacks`. */
export interface Stored {
  document: Omit<TaskDocument, "files">;
  /** The text before the first edit. */
  origin: string;
  /** The id of the input files among the attachments. */
  attachment?: string;
}

/** A document that the visitor has edited. Each has its own key, so that none overwrites another. */
export interface Draft extends Stored {
  id: string;
  /** When it last changed, in milliseconds since 1970. */
  saved: number;
}

/** A tab's hold on a draft: which one, and as of which change. */
export type Revision = Pick<Draft, "id" | "saved">;

const prefix = "draft.";

export function loadDraft(id: string): Draft | undefined {
  const draft = load<Draft>(prefix + id);
  return typeof draft?.document?.source === "string" ? draft : undefined;
}

/** Whether no other tab has changed or deleted the draft since. */
export function isLatest({ id, saved }: Revision): boolean {
  return loadDraft(id)?.saved === saved;
}

/**
 * Stores the successor of `held`. If another tab has changed that draft meanwhile, this becomes a new one, so
 * that both survive. Gives nothing if the storage refuses.
 */
export function saveDraft(stored: Stored, held: Revision | undefined): Revision | undefined {
  const revision = {
    id: held && isLatest(held) ? held.id : newId(),
    saved: Math.max(Date.now(), (held?.saved ?? 0) + 1),
  };
  return save(prefix + revision.id, { ...revision, ...stored }) ? revision : undefined;
}

export function deleteDraft(id: string): void {
  save(prefix + id, undefined);
}

export function countDrafts(): number {
  return keys().filter((key) => key.startsWith(prefix)).length;
}

/** Newest first. */
export function allDrafts(): Draft[] {
  return keys()
    .filter((key) => key.startsWith(prefix))
    .flatMap((key) => loadDraft(key.slice(prefix.length)) ?? [])
    .sort((a, b) => b.saved - a.saved);
}
