import type { App } from "../app.ts";
import { blank } from "../documents/document.ts";
import { baseName, openFiles, savePerfetto, saveSource, saveTrace } from "../documents/files.ts";
import { type Attributes, download, h } from "../dom.ts";
import { messageOf } from "../format.ts";
import { sizeLogs } from "../size/open.ts";
import type { Timeline } from "../timeline/timeline.ts";
import { openGlossary } from "./glossary.ts";
import { iconButton } from "./icons.ts";
import { dismissNotice, notify } from "./notice.ts";
import { startTutorial } from "./welcome.ts";

/** Opening and saving. A file dropped anywhere on the page is opened too. */
export function fileMenu(app: App, timeline: Timeline, manual: string | undefined): HTMLElement {
  const { store, workspace, transport } = app;
  const open = (files: File[]) => openFiles(files, app);
  const chooser = fileChooser({ "aria-label": "Trace or task file" }, open);
  const logChooser = fileChooser({ "aria-label": "Logs", multiple: true }, (files) => sizeLogs(transport, files));
  acceptDrops(open);

  const item = (label: string, act: () => unknown) => {
    const onclick = async () => {
      menu.hidePopover();
      dismissNotice();
      try {
        await act();
      } catch (error) {
        notify(messageOf(error));
      }
    };
    return h("button", { type: "button", class: "quiet", onclick }, label);
  };
  const menu: HTMLElement = h(
    "div",
    { id: "file-menu", class: "menu", popover: true },
    item("New task file", () => workspace.open(blank)),
    item("Open a trace or task file…", () => chooser.click()),
    item("Size a pool from a log…", () => logChooser.click()),
    h("hr"),
    item("Save task file", () => saveSource(store.state)),
    item("Save trace", () => saveTrace(store.state)),
    item("Export timeline as SVG", () => download(`${baseName(store.state)}.svg`, timeline.toSvg())),
    item("Export for Perfetto", () => savePerfetto(store.state, transport)),
    h("hr"),
    item("Tutorial", () => startTutorial(app)),
    item("Glossary", () => openGlossary()),
    manual && h("a", { class: "button quiet manual", href: manual }, "Manual"),
  );
  return h("div", {}, iconButton("more", "Files and export", { popovertarget: menu.id }), menu, chooser, logChooser);
}

function fileChooser(attributes: Attributes, take: (files: File[]) => unknown): HTMLInputElement {
  const chooser = h("input", { type: "file", hidden: true, ...attributes });
  chooser.addEventListener("change", () => {
    if (chooser.files?.length) take([...chooser.files]);
    chooser.value = "";
  });
  return chooser;
}

/** A panel with a drop zone of its own keeps the file by preventing the event's default. */
function acceptDrops(open: (files: File[]) => unknown): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!hasFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    open([...(event.dataTransfer?.files ?? [])]);
  });
}
