import type { TaskDocument } from "./document.ts";
import { keys, load, save } from "./storage.ts";

/** A document that the visitor has edited. Each has its own key, so that none overwrites another. */
export interface Draft {
  id: string;
  document: TaskDocument;
  /** The text before the first edit. */
  origin: string;
  /** When it last changed, in milliseconds since 1970. */
  saved: number;
}

const prefix = "draft.";

export function newDraftId(): string {
  return Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
}

export function loadDraft(id: string): Draft | undefined {
  const draft = load<Draft>(prefix + id);
  return typeof draft?.document?.source === "string" ? draft : undefined;
}

export function saveDraft(draft: Draft): boolean {
  return save(prefix + draft.id, draft);
}

export function deleteDraft(id: string): void {
  save(prefix + id, undefined);
}

/** Newest first. */
export function allDrafts(): Draft[] {
  return keys()
    .filter((key) => key.startsWith(prefix))
    .flatMap((key) => loadDraft(key.slice(prefix.length)) ?? [])
    .sort((a, b) => b.saved - a.saved);
}
