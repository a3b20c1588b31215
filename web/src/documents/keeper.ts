import type { Store } from "../store.ts";
import { type Attachment, saveAttachment } from "./attachments.ts";
import { documentOf } from "./document.ts";
import { deleteDraft, isLatest, loadDraft, type Revision, type Stored, saveDraft } from "./drafts.ts";
import { embedded, load, newId, save } from "./storage.ts";

/** Names the visitor's latest document. */
export interface Place {
  draft?: string;
  example?: string;
}

/** Where the open document came from, and where it is kept. */
export interface Provenance {
  /** The text before the first edit. */
  origin: string;
  draft?: Revision;
  /** The ids of its input files, and of the trace that it was opened from, among the attachments. */
  attachment?: string;
  trace?: string;
  /** It came from a link, and so does not become what the site opens with. */
  borrowed?: boolean;
  /** It is the file that `hocket play` was given. */
  given?: boolean;
}

/** All that a reload brings back. */
export interface Visit extends Stored, Provenance {
  /** The history entry that it belongs to. */
  entry: string;
  cursor?: number;
}

/** What this history entry showed when the tab last left it. */
export function lastVisit(): Visit | undefined {
  const visit = load<Visit>("visit", "sessionStorage");
  return visit && visit.entry === history.state?.entry ? visit : undefined;
}

/**
 * Stores the open document at each change: all of it for this tab, and as a draft once its text is edited.
 * Opening something never overwrites a draft, and no tab overwrites what another has stored.
 */
export class Keeper {
  provenance: Provenance = { origin: "" };
  private entry = "";
  private files: Record<string, string> = {};
  /** The document as it was last stored, to tell a change from a repetition. */
  private kept = { source: "", json: "" };
  private refused = { draft: false, attachment: false };

  constructor(private readonly store: Store) {
    addEventListener("pagehide", () => this.entry && this.keepVisit());
    addEventListener("beforeunload", (event) => this.refused.draft && event.preventDefault());
  }

  /** Takes charge of the document that has just been put in the store. */
  begin(provenance: Provenance, trace?: File): void {
    const { files, source } = this.store.state;
    this.provenance = provenance;
    this.entry = newId();
    this.refused = { draft: false, attachment: false };
    this.files = files;
    if (!provenance.attachment) this.attachFiles();
    if (trace) provenance.trace = this.attach(trace);
    this.kept = { source, json: JSON.stringify(this.stored()) };
    const isStored = provenance.draft || source === provenance.origin;
    if (!isStored) this.keepDraft(true);
    this.announce(location.hash);
  }

  /** Call it whenever the document may have changed. */
  keep(): void {
    const { files, source } = this.store.state;
    if (files !== this.files) this.attachFiles();
    const json = JSON.stringify(this.stored());
    if (json === this.kept.json) return;
    this.keepDraft(source !== this.kept.source);
    this.kept = { source, json };
    // The fragment goes once it no longer gives this text.
    this.announce(source === this.provenance.origin ? location.hash : "");
  }

  /** Whether the open document can be left with no edit lost. Storage that was full gets another try. */
  isSafe(): boolean {
    if (!this.refused.draft) return true;
    this.keepDraft(true);
    this.warn();
    return !this.refused.draft;
  }

  /** The visitor has agreed to lose the edits that could not be stored. */
  giveUpDraft(): void {
    this.refused.draft = false;
  }

  /** A run has taken the place of the opened trace. */
  dropTrace(): void {
    this.provenance.trace = undefined;
  }

  private keepDraft(edited: boolean): void {
    if (embedded) return;
    const { provenance } = this;
    const { draft, origin } = provenance;
    if (this.store.state.source === origin) {
      // Every edit was undone.
      if (draft && isLatest(draft)) deleteDraft(draft.id);
      provenance.draft = undefined;
      this.refused.draft = false;
    } else if (edited || !draft || loadDraft(draft.id)) {
      // A draft that was deleted stays so, unless its text is edited again.
      const saved = saveDraft(this.stored(), draft);
      provenance.draft = saved ?? draft;
      this.refused.draft = !saved;
    }
  }

  /** Tells the history, the next visit and the views where the document is now. */
  private announce(fragment: string): void {
    const { draft, borrowed } = this.provenance;
    const { example } = this.store.state;
    // Browsers limit how often the history may change.
    if (history.state?.entry !== this.entry || history.state.draft !== draft?.id || fragment !== location.hash) {
      history.replaceState({ entry: this.entry, draft: draft?.id }, "", location.pathname + location.search + fragment);
    }
    if (!borrowed && (draft || example)) save("last", (draft ? { draft: draft.id } : { example }) satisfies Place);
    this.keepVisit();
    this.warn();
  }

  private keepVisit(): void {
    const { selected, stale, cursor } = this.store.state;
    const visit: Visit = { ...this.provenance, ...this.stored(), entry: this.entry };
    if (selected && !stale) visit.cursor = cursor;
    // An older record would hide the draft.
    if (!save("visit", visit, "sessionStorage")) save("visit", undefined, "sessionStorage");
  }

  private warn(): void {
    const { draft, attachment } = this.refused;
    this.store.set({ unkept: draft ? "draft" : attachment ? "file" : undefined });
  }

  private stored(): Stored {
    const { files, lacks, ...rest } = documentOf(this.store.state);
    const { origin, attachment } = this.provenance;
    return { document: { ...rest, lacks: [...lacks, ...Object.keys(files)] }, origin, attachment };
  }

  private attachFiles(): void {
    this.files = this.store.state.files;
    this.refused.attachment = false;
    this.provenance.attachment = Object.keys(this.files).length > 0 ? this.attach(this.files) : undefined;
  }

  private attach(attachment: Attachment): string {
    const id = newId();
    void saveAttachment(id, attachment).then((kept) => {
      if (embedded || ![this.provenance.attachment, this.provenance.trace].includes(id)) return;
      this.refused.attachment = !kept;
      this.warn();
    });
    return id;
  }
}
