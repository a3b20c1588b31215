import type { App } from "../app.ts";
import { saveSource } from "../documents/files.ts";
import { type Child, h, refill } from "../dom.ts";
import type { State } from "../store.ts";

interface Note {
  text: string;
  action?: [label: string, act: () => void];
}

/** Above the editor: what is amiss with the document, for as long as it is. */
export function notesView({ store, workspace }: App): HTMLElement {
  const element = h("div", { class: "notes" });
  let drawn = "";
  store.watch(["unkept", "lacks", "onDisk"], (state) => {
    const notes = [storageNote(state), inputNote(state), diskNote(state)].filter((note) => note !== undefined);
    const texts = notes.map(({ text }) => text).join("\n");
    if (texts !== drawn) refill(element, notes.map(draw));
    drawn = texts;
  });
  return element;

  function storageNote({ unkept }: State): Note | undefined {
    if (unkept === "file") return { text: "This browser will not keep the file that you opened. A reload drops it." };
    const text = "This browser will not keep your draft: its storage is full or turned off.";
    return unkept && { text, action: ["Save task file", () => saveSource(store.state)] };
  }

  function inputNote({ lacks }: State): Note | undefined {
    if (lacks.length === 0) return undefined;
    const text =
      `This run was made with ${lacks.join(", ")}, which did not come with it. The results here are for the ` +
      "program's own input instead. Drop the file on the Map/reduce tab to repeat the run.";
    return { text };
  }

  function diskNote({ onDisk, source }: State): Note | undefined {
    const { given, origin } = workspace.provenance;
    if (!onDisk || !given || onDisk.source === source) return undefined;
    const text =
      onDisk.source === origin
        ? `This page has edits that are not in ${onDisk.file} on disk.`
        : `${onDisk.file} has changed on disk, and this page runs its own edits instead.`;
    return { text, action: ["Load from disk", () => workspace.open(store.state.onDisk ?? onDisk, true)] };
  }
}

function draw({ text, action }: Note): Child {
  const button = action && h("button", { type: "button", class: "small", onclick: action[1] }, action[0]);
  return h("p", { role: "note", "aria-live": "polite" }, h("span", {}, text), button);
}
