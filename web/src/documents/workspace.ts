import { examples } from "#collected";
import { messageOf } from "../format.ts";
import { inputKeys, runInputsOf } from "../inputs.ts";
import { type Runner, shown } from "../runner.ts";
import type { Searcher } from "../searcher.ts";
import type { Store } from "../store.ts";
import type { Trace } from "../trace/trace.ts";
import { dismissNotice, notify } from "../views/notice.ts";
import { loadAttachment } from "./attachments.ts";
import { blank, type Example, type TaskDocument, toDocument } from "./document.ts";
import { type Draft, deleteDraft, loadDraft, type Stored } from "./drafts.ts";
import { Keeper, lastVisit, type Place, type Provenance } from "./keeper.ts";
import { decodeLink, isLink } from "./link.ts";
import { fetchRecording, recordingNamed } from "./recordings.ts";
import { load } from "./storage.ts";
import { documentOfTrace, readTrace, statusOfTrace } from "./traces.ts";

/** What was named to `hocket play`: a task file, or a trace. */
export type Given = TaskDocument | File;

const typingPauseMs = 300;

/** Decides which document is open, and reruns it when it changes. */
export class Workspace {
  private readonly keeper: Keeper;
  private opening = true;
  /** The trace that was opened from a file, until a run replaces it. */
  private openedTrace: Trace | undefined;

  constructor(
    private readonly store: Store,
    private readonly runner: Runner,
    private readonly searcher: Searcher,
  ) {
    this.keeper = new Keeper(store);
    let { source } = store.state;
    store.watch([...inputKeys, "policy"], (state) => {
      if (!this.opening) this.changed(state.source !== source);
      source = state.source;
    });
    store.watch(["replay"], () => this.opening || this.keeper.keep());
    store.watch(["running"], ({ running }) => {
      if (!running || !this.openedTrace) return;
      this.openedTrace = undefined;
      this.keeper.dropTrace();
    });
    addEventListener("hashchange", () => this.mayLeave() && void this.reopen());
  }

  /** Where the open document came from. */
  get provenance(): Readonly<Provenance> {
    return this.keeper.provenance;
  }

  /** Whether the timeline shows a trace that was opened from a file. */
  get showsFile(): boolean {
    return this.openedTrace !== undefined;
  }

  /** Opens what a visitor expects on arrival. */
  async start(given?: Given): Promise<void> {
    if (await this.reopen(given)) return;
    const last = load<Place>("last");
    const draft = loadDraft(last?.draft ?? "");
    const example = exampleNamed(last?.example) ?? examples[0];
    if (given) await this.openGiven(given).catch((error) => notify(messageOf(error)));
    else if (draft) await this.openDraft(draft);
    if (this.store.state.opened === 0) this.open(example ? documentFor(example) : blank);
  }

  openExample(example: Example): void {
    if (!this.mayLeave()) return;
    setFragment(`#example=${example.name}`);
    this.run(documentFor(example), { origin: example.source });
  }

  async openDraft(draft: Draft, borrowed = false): Promise<void> {
    if (!this.mayLeave()) return;
    const { id, saved, origin, attachment } = draft;
    const document = await wholeDocument(draft);
    setFragment("");
    this.run(document, { origin, attachment, borrowed, draft: { id, saved } });
  }

  /** Deletes a draft. If it is open, the text that it began as takes its place. */
  deleteDraft({ id, document, origin }: Draft): void {
    deleteDraft(id);
    if (id !== this.provenance.draft?.id) return;
    const { file, example, lineEnd, byteOrderMark, imports } = document;
    const first = exampleOf(origin);
    const named = first ? { file: first.file, example: first.name } : { file, example };
    const unedited = toDocument({ ...named, lineEnd, byteOrderMark, imports, source: origin });
    this.run(unedited, { origin, given: this.provenance.given });
  }

  open(document: TaskDocument, given = false): void {
    if (!this.mayLeave()) return;
    setFragment("");
    this.run(document, { origin: document.source, given });
  }

  async openGiven(given: Given): Promise<void> {
    if (given instanceof File) await this.openTrace(given, { given: true });
    else this.open(given, true);
  }

  /** Shows a trace without running its source. One that was cut short is shown as far as it goes, and throws. */
  async openTrace(file: File, known: Pick<Provenance, "given" | "trace"> = {}, cursor?: number): Promise<void> {
    const { trace, damage } = await readTrace(file);
    if (!this.mayLeave()) return;
    const document = documentOfTrace(trace);
    setFragment("");
    const unkept = known.given || known.trace ? undefined : file;
    this.showTrace(trace, file.name, document, { ...known, origin: document.source }, unkept, damage);
    if (cursor !== undefined) this.store.seek(cursor);
    if (damage) throw damage;
  }

  /** Opens one of the gallery's traces from real databases. */
  async openRecording(name: string, cursor?: number): Promise<void> {
    const { trace } = await readTrace(await fetchRecording(name));
    if (!this.mayLeave()) return;
    const document = { ...documentOfTrace(trace), example: name };
    setFragment(`#example=${name}`);
    this.showTrace(trace, name, document, { origin: document.source, borrowed: true });
    if (cursor !== undefined) this.store.seek(cursor);
  }

  private showTrace(
    trace: Trace,
    name: string,
    document: TaskDocument,
    provenance: Provenance,
    file?: File,
    damage?: unknown,
  ): void {
    this.show(document, provenance, file, trace.onServices);
    this.openedTrace = trace;
    const inputs = runInputsOf(this.store.state);
    const status = { ...statusOfTrace(name, trace, damage), inputs };
    this.store.set({ ...shown(trace, inputs), status, wide: !trace.header.source });
  }

  /** Takes over a newer text of the given file, and keeps the settings. */
  follow({ source, lineEnd, byteOrderMark }: TaskDocument): void {
    this.keeper.provenance.origin = source;
    this.store.set({ source, lineEnd, byteOrderMark });
  }

  /** Takes a text from the editor. One that is no longer the example gives up the example's title and file name. */
  edit(source: string): void {
    const first = exampleOf(this.provenance.origin) ?? exampleNamed(this.store.state.example);
    if (!first) this.store.set({ source });
    else if (descendsFrom(source, first)) this.store.set({ source, file: first.file, example: first.name });
    else this.store.set({ source, file: blank.file, example: "" });
  }

  /** Asks before edits are dropped that the browser would not store. */
  private mayLeave(): boolean {
    const question = `This browser cannot keep your edits of ${this.store.state.file}. Discard them?`;
    const agreed = this.keeper.isSafe() || confirm(question);
    if (agreed) this.keeper.giveUpDraft();
    return agreed;
  }

  /**
   * Opens what this history entry stands for, and says whether there is such a thing: what the tab showed before
   * a reload, its draft, or the link or example in its fragment.
   */
  private async reopen(given?: Given): Promise<boolean> {
    const { opened } = this.store.state;
    const draft = loadDraft((history.state as Place | null)?.draft ?? "");
    const fragment = location.hash.slice(1);
    try {
      if (lastVisit()) await this.resume(given);
      else if (draft) await this.openDraft(draft, load<Place>("last")?.draft !== draft.id);
      else if (fragment) await this.openFragment(fragment);
    } catch (error) {
      notify(messageOf(error));
    }
    return this.store.state.opened > opened;
  }

  private async resume(onDisk?: Given): Promise<void> {
    const { document, entry: _, cursor, ...provenance } = lastVisit() ?? {};
    if (!document || !("origin" in provenance)) return;
    // Edits made on the page stay when the file has changed on disk, and a note says that it has.
    const edited = document.source !== provenance.origin;
    const overtaken =
      onDisk instanceof File
        ? !provenance.draft
        : onDisk && onDisk.source !== provenance.origin && (!edited || onDisk.source === document.source);
    if (provenance.given && overtaken) return;
    if (recordingNamed(document.example)) return this.openRecording(document.example, cursor);
    if (provenance.trace) {
      const file = await loadAttachment<File>(provenance.trace);
      if (!file) throw new Error("The browser no longer has the trace that was open. Open its file again.");
      return this.openTrace(file, { trace: provenance.trace }, cursor);
    }
    this.run(await wholeDocument({ ...provenance, document }), provenance, cursor);
  }

  private async openFragment(fragment: string): Promise<void> {
    const fields = new URLSearchParams(fragment);
    const name = fields.get("example") ?? "";
    if (recordingNamed(name)) return this.openRecording(name, Number(fields.get("turn")) || undefined);
    const example = exampleNamed(name);
    if (!example && !isLink(fragment))
      throw new Error("This link is damaged, or names an example that this page does not have.");
    const { document, cursor } = example ? { document: documentFor(example) } : await decodeLink(fragment);
    this.run(document, { origin: document.source, borrowed: true }, cursor);
  }

  private run(document: TaskDocument, provenance: Provenance, cursor?: number): void {
    this.show(document, provenance);
    void this.runner.run({ cursor });
  }

  private show(document: TaskDocument, provenance: Provenance, trace?: File, recorded = false): void {
    this.runner.stop();
    this.searcher.forget();
    dismissNotice();
    this.openedTrace = undefined;
    this.opening = true;
    this.store.set({
      ...document,
      recorded,
      opened: this.store.state.opened + 1,
      status: { tone: "busy", text: "Starting…" },
      declared: [],
      axis: undefined,
      result: undefined,
      ran: undefined,
      unstarted: true,
      formerSearch: undefined,
      wide: false,
      ...(this.store.state.panel === "search" && { panel: "state" }),
    });
    this.opening = false;
    this.keeper.begin(provenance, trace);
  }

  /** A schedule or a search holds for one program only. */
  private changed(typed: boolean): void {
    dismissNotice();
    this.runner.runAfter(typed ? typingPauseMs : 0);
    this.searcher.forget();
    this.store.set({ replay: "" });
  }
}

/** Fetches a stored document's input files. If they are gone, it goes on lacking them. */
async function wholeDocument({ document, attachment }: Stored): Promise<TaskDocument> {
  const files = attachment && (await loadAttachment<Record<string, string>>(attachment));
  return toDocument(files ? { ...document, files, lacks: [] } : document);
}

function setFragment(fragment: string): void {
  history.replaceState(null, "", location.pathname + location.search + fragment);
}

function documentFor(example: Example): TaskDocument {
  return toDocument({ ...example, example: example.name });
}

function exampleOf(source: string): Example | undefined {
  return examples.find((example) => example.source === source);
}

/** Whether a text has an example's title, a third of its lines or, as the fix of a challenge does, its exports. */
function descendsFrom(source: string, example: Example): boolean {
  const lines = new Set(source.split("\n"));
  const telling = example.source.split("\n").filter((line) => line.trim().length > 10);
  const exported = example.group === "challenges" ? example.source.match(/export function\*? \w+/g) : null;
  return (
    lines.has(`// ${example.title}`) ||
    telling.filter((line) => lines.has(line)).length >= telling.length / 3 ||
    Boolean(exported?.some((head) => source.includes(head)))
  );
}

export function exampleNamed(name: string | null | undefined): Example | undefined {
  return examples.find((example) => example.name === name);
}
