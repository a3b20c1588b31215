// The visitor's own text files, which take the place of the job's input. Only a share link takes them along.

import type { App } from "../app.ts";
import { isTaskFile, isTrace, openFiles, textOf } from "../documents/files.ts";
import { h } from "../dom.ts";
import { messageOf } from "../format.ts";
import type { Store } from "../store.ts";
import { notify } from "../views/notice.ts";

const largestInput = 4_000_000;

async function take(store: Store, chosen: File[]): Promise<void> {
  const names = chosen.map(({ name }) => name).join(", ");
  try {
    if (chosen.reduce((sum, { size }) => sum + size, 0) > largestInput) {
      throw new Error("The page takes up to 4 MB of input. Save the task file, and run `hocket mapreduce` on more.");
    }
    const texts = await Promise.all(chosen.map(async (file) => [file.name, await textOf(file)] as const));
    if (texts.length) store.set({ files: Object.fromEntries(texts), lacks: [] });
  } catch (error) {
    notify(`${names}: ${messageOf(error)}`);
  }
}

/** A task file or a trace is opened, wherever on the page it is dropped. */
async function takeDropped(app: App, files: File[]): Promise<void> {
  const [first] = files;
  // `take` reports what cannot be read, such as a folder.
  if (first && (isTaskFile(first) || (await isTrace(first).catch(() => false)))) await openFiles(files, app);
  else await take(app.store, files);
}

/** Makes `zone` take dropped files, and returns a button that chooses them. */
export function fileChooser(app: App, zone: HTMLElement): HTMLElement {
  zone.addEventListener("dragover", () => zone.classList.add("dropping"));
  zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dropping");
    event.preventDefault();
    void takeDropped(app, [...(event.dataTransfer?.files ?? [])]);
  });
  const onchange = () => {
    void take(app.store, [...(chooser.files ?? [])]);
    chooser.value = "";
  };
  const chooser: HTMLInputElement = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    "aria-label": "Input files",
    onchange,
  });
  const title = "Or drop files on this panel. Nothing is uploaded.";
  return h(
    "span",
    {},
    h("button", { type: "button", class: "small", title, onclick: () => chooser.click() }, "Use my own file"),
    chooser,
  );
}
