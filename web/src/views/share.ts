import type { App } from "../app.ts";
import { documentOf } from "../documents/document.ts";
import { baseName, saveSource } from "../documents/files.ts";
import { folderOf } from "../documents/folder.ts";
import { importsOf } from "../documents/imports.ts";
import { encodeLink } from "../documents/link.ts";
import { recordingNamed } from "../documents/recordings.ts";
import { download, h } from "../dom.ts";
import { messageOf } from "../format.ts";
import type { State } from "../store.ts";
import { openDialog } from "./dialog.ts";
import { notify } from "./notice.ts";

/** A link to the program, its schedule and the debugger's position. */
export async function linkTo(state: State): Promise<{ link: string; lacks: string[] }> {
  const cursor = state.selected && !state.stale ? state.cursor : undefined;
  const site = location.origin + location.pathname;
  if (recordingNamed(state.example))
    return { link: `${site}#example=${state.example}${cursor ? `&turn=${cursor}` : ""}`, lacks: [] };
  const { fragment, lacks } = await encodeLink({ document: documentOf(state), cursor });
  return { link: `${site}#${fragment}`, lacks };
}

export async function openShare(app: App): Promise<void> {
  try {
    const state = { ...app.store.state, imports: await importsOf(app) };
    const { link, lacks } = await linkTo(state);
    const frame = `<iframe src="${link.replace("#", "?embed#")}" title="Hocket" width="100%" height="640" style="border: 0"></iframe>`;
    const dropped = Object.keys(state.files).length > 0;
    // A token holds neither dropped files nor the faults that were added by clicks.
    const token = !dropped && state.faults.length === 0 && !state.stale && state.result?.replay;
    const input = dropped && lacks.length === 0 ? `${Object.keys(state.files).join(", ")}, ` : "";
    // An opened trace has no result: nothing here can repeat its run.
    const isRun = state.result || state.stale;
    const imported = Object.keys(state.imports).length > 0 ? " with its imports" : "";
    const held = isRun
      ? `${input}the source${imported}, parameters, seed and schedule`
      : recordingNamed(state.example)
        ? "this recording's name and turn"
        : "the source, but not this timeline";
    const left = `${lacks.join(", ")} is not in this link, so it opens with other results, and says so. Send the file too.`;
    const dialog = openDialog(
      "Share",
      "share",
      lacks.length > 0 && h("div", { class: "notes" }, h("p", { role: "note" }, left)),
      copyable("Link", link, `It holds ${held}. Nothing is uploaded.`),
      copyable("Embed", frame, "A compact playground for course notes."),
      token && commandFor(state, token, app.workspace.provenance.given),
    );
    dialog.querySelector("input")?.focus();
  } catch (error) {
    notify(messageOf(error));
  }
}

/** The command that repeats the run, after a button that saves the files which it needs. */
function commandFor(state: State, token: string, given = false): HTMLElement {
  const run = (path: string) => `hocket run ${shellWord(path)} --replay ${token}`;
  if (given && state.onDisk?.source === state.source) {
    return copyable(
      "Command",
      run(state.diskPath),
      "It repeats this schedule, in the folder where you ran hocket play.",
    );
  }
  const { main, files, packages } = folderOf(state);
  const alone = Object.keys(files).length === 1;
  const archive = `${baseName(state)}.zip`;
  const command = alone ? run(main) : `unzip ${shellWord(archive)} && ${run(`${baseName(state)}/${main}`)}`;
  const needs = packages.length > 0 ? ` Install these packages there first: ${packages.join(", ")}.` : "";
  const box = copyable("Command", command, `It repeats this schedule, in the folder where you save this.${needs}`);
  const saveArchive = async () => {
    const { downloadZip } = await import("client-zip");
    const entries = Object.entries(files).map(([path, input]) => ({ name: `${baseName(state)}/${path}`, input }));
    download(archive, await downloadZip(entries).blob());
  };
  const onclick = () => (alone ? saveSource(state) : saveArchive().catch((error) => notify(messageOf(error))));
  box.append(h("p", {}, h("button", { type: "button", class: "small", onclick }, `Save ${alone ? main : archive}`)));
  return box;
}

/** The name may come from someone else's link, and the command is meant to be pasted. */
function shellWord(name: string): string {
  const path = name.startsWith("/") ? name : `./${name}`;
  return /^[\w/.][\w/.-]*$/.test(name) ? name : `'${path.replaceAll("'", "'\\''")}'`;
}

function copyable(label: string, value: string, hint: string): HTMLElement {
  const field = h("input", { id: `share-${label}`, readonly: true, value, onfocus: () => field.select() });
  const copy = async () => {
    field.focus();
    try {
      await navigator.clipboard.writeText(value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy by hand";
    }
  };
  const button: HTMLButtonElement = h(
    "button",
    { type: "button", onclick: copy, "aria-describedby": field.id },
    "Copy",
  );
  return h(
    "div",
    { class: "copyable" },
    h("label", { for: field.id }, label),
    field,
    button,
    h("p", { class: "hint" }, hint),
  );
}
