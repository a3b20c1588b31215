import { fill, h, prose } from "../dom.ts";
import { jsonLines } from "../engine/lines.ts";
import type { Transport } from "../engine/transport.ts";
import { clip, messageOf } from "../format.ts";
import { fade } from "../inputs.ts";
import { openDialog } from "../views/dialog.ts";
import { SizeForm } from "./form.ts";
import type { Preview, SizeLine } from "./report.ts";
import { showReport } from "./results.ts";
import "./size.css";

/** The engine's limit, for all files together, and how much of one it looks at for a preview. */
const largestLog = 256 * 2 ** 20;
const headSize = 256 * 2 ** 10;
const tooLarge = "The page reads up to 256 MiB of logs. For more, use `hocket size`.";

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
      say(messageOf(error), "misses");
      form.more.open ||= /--(?!at |took |unit )/.test(messageOf(error));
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

  void attempt("Reading the log…", async () => {
    files = await unpackAll(dropped);
    const heads = files.filter(({ size }) => size > 0).map((file) => new File([file.slice(0, headSize)], file.name));
    if (files.length > 0 && heads.length === 0) throw new Error("The log is empty.");
    const found = (await ask({ preview: true }, heads.slice(0, 1))).preview as Preview;
    fill(preview, previewTable(found));
    form.suggest(found, h("button", { class: "primary" }, "Size"));
    fill(fields, ...form.fields);
    // Columns are for the visitor to confirm.
    if (found.columns.length === 0 || files.length === 0) submit();
    else say("Check the columns and the unit, then press Size.");
  });
}

async function unpackAll(dropped: File[]): Promise<File[]> {
  let total = 0;
  const files: File[] = [];
  for (const file of dropped) {
    const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, stream) {
        total += bytes.length;
        stream.enqueue(bytes);
        if (total > largestLog) stream.terminate();
      },
    });
    if (first === 0x1f && second === 0x8b) {
      const text = file.stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(meter);
      const blob = await new Response(text).blob().catch(() => {
        throw new Error(`${file.name} is cut short, damaged or made of several parts. Unpack it first.`);
      });
      files.push(new File([blob], file.name));
    } else {
      total += file.size;
      files.push(file);
    }
    if (total > largestLog) throw new Error(tooLarge);
  }
  return files;
}

function previewTable({ format, columns, rows }: Preview): HTMLElement {
  const head = h("tr", {}, ...(columns.length > 0 ? columns : [format]).map((name) => h("th", {}, clip(name, 40))));
  const width = columns.length > 0 ? 40 : 200;
  const body = rows.map((row) => h("tr", {}, ...row.map((cell) => h("td", {}, clip(cell, width)))));
  return h("table", { class: "data rows" }, h("thead", {}, head), h("tbody", {}, ...body));
}
