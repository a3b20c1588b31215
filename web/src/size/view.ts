import { fill, h, prose } from "../dom.ts";
import { jsonLines } from "../engine/lines.ts";
import type { Transport } from "../engine/transport.ts";
import { clip, messageOf } from "../format.ts";
import { fade } from "../inputs.ts";
import { openDialog } from "../views/dialog.ts";
import { SizeForm } from "./form.ts";
import { flagsIn, withLabels } from "./labels.ts";
import type { Preview, SizeLine } from "./report.ts";
import { showReport } from "./results.ts";
import { unpackAll } from "./unpack.ts";
import "./size.css";

/** How much of a file the engine looks at for a preview. */
const headSize = 256 * 2 ** 10;

/** Sizes a pool for the traffic in some logs, or with none, in a sample. They go to the engine and nowhere else. */
export function openSizing(transport: Transport, dropped: File[]): void {
  const form = new SizeForm();
  const preview = h("div", { class: "scrolls", role: "region", "aria-label": "The log's first rows", tabindex: 0 });
  const status = h("p", { role: "status" });
  const results = h("div", { class: "results" });
  const fields = h("form", { onsubmit: submit, oninput: () => outdate("The settings have changed. Press Size.") });
  const names =
    dropped.map(({ name }) => name).join(", ") || "A made-up sample: a shop with three rushes in ten minutes";
  const about = h(
    "p",
    { class: "hint" },
    `${clip(names, 200)}. A log that you drop on the page never leaves this machine.`,
  );
  document.querySelector<HTMLDialogElement>("dialog.size")?.close();
  const dialog = openDialog(
    "How many workers does this traffic need?",
    "size",
    about,
    preview,
    fields,
    status,
    results,
  );
  let under = new AbortController();
  let files: File[] = [];
  dialog.addEventListener("close", () => under.abort());

  function say(text: string, tone = "hint"): void {
    status.className = tone;
    fill(status, ...prose(text));
  }

  /** Gives up any request under way, and marks what is shown as no answer to what is now asked. */
  function outdate(why: string): void {
    under.abort();
    under = new AbortController();
    fade(results, true);
    say(why);
  }

  async function ask(request: object, parts: File[]): Promise<SizeLine> {
    const { signal } = under;
    const first = JSON.stringify({ ...request, files: parts.map(({ name, size }) => ({ name, size })) });
    for await (const line of jsonLines<SizeLine>(transport.post("size", new Blob([first, "\n", ...parts]), signal))) {
      signal.throwIfAborted();
      if (line.error) throw new Error(line.error);
      if (line.preview || line.report) return line;
    }
    throw new Error("The engine's answer broke off. Try again, or use `hocket size`.");
  }

  async function attempt(doing: string, work: () => Promise<void>): Promise<void> {
    outdate(doing);
    const { signal } = under;
    try {
      await work();
    } catch (error) {
      if (signal.aborted) return;
      fill(results);
      say(withLabels(messageOf(error)), "misses");
      form.reveal(flagsIn(messageOf(error)));
    }
  }

  function submit(event?: Event): void {
    event?.preventDefault();
    void attempt("Replaying the log…", async () => {
      const { report } = await ask(form.read(), files);
      if (report) showReport(results, report);
      fade(results, false);
      say("");
    });
  }

  async function look(): Promise<void> {
    files = await unpackAll(dropped, form.encoding.value);
    const heads = files.filter(({ size }) => size > 0).map((file) => new File([file.slice(0, headSize)], file.name));
    if (files.length > 0 && heads.length === 0) throw new Error("The log is empty.");
    const found = (await ask({ preview: true }, heads.slice(0, 1))).preview as Preview;
    fill(preview, previewTable(found));
    form.suggest(found, h("button", { class: "primary" }, "Size"));
    fill(fields, ...form.fields);
    if (found.columns.length === 0 || files.length === 0) return submit();
    if (found.columns.some((name) => name.includes("\uFFFD"))) {
      throw new Error("The names of the columns are not UTF-8; add --encoding windows-1252, or whichever it is.");
    }
    say("Check the columns and the unit, then press Size.");
  }

  const open = () => void attempt("Reading the log…", look);
  form.encoding.addEventListener("change", open);
  open();
}

function previewTable({ format, columns, rows }: Preview): HTMLElement {
  const head = h("tr", {}, ...(columns.length > 0 ? columns : [format]).map((name) => h("th", {}, clip(name, 40))));
  const width = columns.length > 0 ? 40 : 400;
  const body = rows.map((row) => h("tr", {}, ...row.map((cell) => h("td", {}, clip(cell, width)))));
  return h("table", { class: "data rows" }, h("thead", {}, head), h("tbody", {}, ...body));
}
