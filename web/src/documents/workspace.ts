import { examples } from "#collected";
import { messageOf } from "../format.ts";
import type { Runner } from "../runner.ts";
import type { Searcher } from "../searcher.ts";
import { programKeys, type Store } from "../store.ts";
import { notify } from "../views/notice.ts";
import { blank, documentOf, type Example, type TaskDocument, toDocument } from "./document.ts";
import { type Draft, deleteDraft, loadDraft, newDraftId, saveDraft } from "./drafts.ts";
import { decodeLink, isLink } from "./link.ts";
import { embedded, load, save } from "./storage.ts";

/** Names a document. A tab's is kept in its history entry, and the visitor's latest in storage. */
interface Place {
  draft?: string;
  example?: string;
}

const typingPauseMs = 300;

/**
 * Decides which document is open, reruns it when it changes, and keeps edits. Opening something never
 * overwrites a draft: the first edit of whatever was opened starts a new one.
 */
export class Workspace {
  private origin = "";
  private draftId = "";
  /** It came from a link, and so does not become what the site opens with. */
  private borrowed = false;
  private opening = true;
  private warned = false;

  constructor(
    private readonly store: Store,
    private readonly runner: Runner,
    private readonly searcher: Searcher,
  ) {
    let { source } = store.state;
    store.watch([...programKeys, "policy"], (state) => {
      if (!this.opening) this.changed(state.source !== source);
      source = state.source;
    });
    store.watch(["replay"], () => this.opening || this.keep());
    addEventListener("hashchange", () => void this.reopen());
  }

  /** Opens what a visitor expects on arrival. `given` is the file named to `hocket play`. */
  async start(given?: Pick<TaskDocument, "file" | "source">): Promise<void> {
    const file = given && toDocument(given);
    if (await this.reopen(file?.source)) return;
    const last = load<Place>("last");
    const draft = loadDraft(last?.draft ?? "");
    const example = exampleNamed(last?.example) ?? examples[0];
    if (file) this.open(file);
    else if (draft) this.openDraft(draft);
    else this.open(example ? documentFor(example) : blank);
  }

  openExample(example: Example): void {
    this.open(documentFor(example));
    history.replaceState({}, "", `#example=${example.name}`);
    save("last", { example: example.name } satisfies Place);
  }

  openDraft(draft: Draft, borrowed = false): void {
    this.show(toDocument(draft.document), borrowed);
    this.origin = draft.origin;
    this.draftId = draft.id;
    this.keep();
    void this.runner.run();
  }

  open(document: TaskDocument): void {
    this.openIdle(document);
    void this.runner.run();
  }

  /** Opens a document without running it. */
  openIdle(document: TaskDocument): void {
    this.show(document, false);
    setAddress({});
  }

  /**
   * Opens what this history entry stands for, and says whether there is such a thing: its draft, or the
   * link or example in its fragment. A file that has changed on disk wins over edits of its older text.
   */
  private async reopen(onDisk?: string): Promise<boolean> {
    const draft = loadDraft((history.state as Place | null)?.draft ?? "");
    const fragment = location.hash.slice(1);
    try {
      if (draft && (onDisk ?? draft.origin) === draft.origin)
        this.openDraft(draft, load<Place>("last")?.draft !== draft.id);
      else if (fragment) await this.openFragment(fragment);
      else return false;
      return true;
    } catch (error) {
      notify(messageOf(error));
      return false;
    }
  }

  private async openFragment(fragment: string): Promise<void> {
    const example = exampleNamed(new URLSearchParams(fragment).get("example"));
    if (!example && !isLink(fragment))
      throw new Error("This link is damaged, or names an example that this page does not have.");
    const { document, cursor } = example ? { document: documentFor(example) } : await decodeLink(fragment);
    this.show(document, !example || load<Place>("last")?.example !== example.name);
    void this.runner.run({ cursor });
  }

  private show(document: TaskDocument, borrowed: boolean): void {
    this.runner.stop();
    this.searcher.forget();
    this.origin = document.source;
    this.draftId = "";
    this.borrowed = borrowed;
    this.opening = true;
    this.store.set({
      ...document,
      opened: this.store.state.opened + 1,
      status: { tone: "busy", text: "Starting…" },
      files: {},
      declared: [],
      axis: undefined,
      result: undefined,
      stale: true,
      wide: false,
      ...(this.store.state.panel === "search" && { panel: "state" }),
    });
    this.opening = false;
  }

  /** A schedule or a search holds for one program only. */
  private changed(typed: boolean): void {
    this.runner.runAfter(typed ? typingPauseMs : 0);
    this.searcher.forget();
    this.store.set({ replay: "" });
  }

  private keep(): void {
    const document = documentOf(this.store.state);
    if (embedded || (document.source === this.origin && !this.draftId)) return;
    let place: Place = { example: document.example };
    if (document.source === this.origin) {
      // Every edit was undone.
      deleteDraft(this.draftId);
      this.draftId = "";
    } else {
      this.draftId ||= newDraftId();
      place = { draft: this.draftId };
      const kept = saveDraft({ id: this.draftId, document, origin: this.origin, saved: Date.now() });
      if (!kept && !this.warned)
        notify("This browser will not keep your draft. Use “Save task file” before you leave.");
      this.warned = !kept;
    }
    if (location.hash || history.state?.draft !== place.draft) setAddress(place);
    if (!this.borrowed) save("last", place);
  }
}

function setAddress(place: Place): void {
  history.replaceState(place, "", location.pathname + location.search);
}

function documentFor(example: Example): TaskDocument {
  return toDocument({ ...example, example: example.name });
}

export function exampleNamed(name: string | null | undefined): Example | undefined {
  return examples.find((example) => example.name === name);
}
