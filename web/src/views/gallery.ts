import { examples, recordedRaces } from "#collected";
import type { App } from "../app.ts";
import type { Example } from "../documents/document.ts";
import { allDrafts, type Draft } from "../documents/drafts.ts";
import { exampleNamed } from "../documents/workspace.ts";
import { type Child, fill, h, prose } from "../dom.ts";
import { clip, messageOf, plural } from "../format.ts";
import { sizeLogs } from "../size/open.ts";
import { progressOf } from "./challenge.ts";
import { openDialog } from "./dialog.ts";
import { icon, iconButton } from "./icons.ts";
import { notify } from "./notice.ts";

const groupTitles: Record<string, string> = {
  async: "Async code",
  database: "Database races",
  real: "For real",
  mapreduce: "Map/reduce",
};
const inOrder = examples.toSpliced(
  examples.findIndex(({ group }) => group !== "async"),
  0,
  ...recordedRaces,
);
const logTitle = "Size a pool from a log";
const logAbout = "A sample with bursts needs far more workers than its mean rate says. Then drop a log of your own.";
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The examples by group, after the visitor's own drafts; or only those. */
export function openGallery({ store, workspace, transport }: App, only?: "drafts"): void {
  const list = h("div");
  const shortcuts = h("nav", { class: "shortcuts", "aria-label": "Groups" });
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the examples",
    oninput: render,
  });
  const dialog = openDialog(only ? "Drafts" : "Examples", "gallery", list);
  dialog.querySelector("h2")?.after(filter);
  if (!only) dialog.firstElementChild?.after(shortcuts);
  render();
  list.querySelector<HTMLElement>("[aria-current]")?.focus();

  function tile(
    title: string,
    about: Child[],
    open: () => void,
    attributes: Record<string, unknown> = {},
  ): HTMLElement {
    const onclick = () => {
      dialog.close();
      open();
    };
    const button = h("button", { type: "button", onclick, ...attributes }, title);
    return h("li", { class: "tile" }, h("h4", {}, button), h("p", {}, ...about));
  }

  function exampleTile(example: Example): HTMLElement {
    const current = example.name === store.state.example && "true";
    const recorded = recordedRaces.includes(example);
    const open = () =>
      recorded
        ? workspace.openRecording(example.name).catch((error) => notify(messageOf(error)))
        : workspace.openExample(example);
    const item = tile(example.title, prose(example.about), open, {
      "aria-current": current,
      "data-example": example.name,
    });
    if (recorded) item.append(h("span", { class: "badge" }, "recorded"));
    const { broken, fixed } = progressOf(example.name);
    if (broken || fixed)
      item.append(h("span", { class: fixed ? "badge good" : "badge" }, icon("check"), fixed ? "fixed" : "broken"));
    return item;
  }

  function draftTile(draft: Draft): HTMLElement {
    const { file, source, example } = draft.document;
    const about = `${plural(source.trimEnd().split("\n").length, "line")}, edited ${when.format(draft.saved)}`;
    const before = new Set(draft.origin.split("\n"));
    const firstEdited = source.split("\n").find((line) => !before.has(line)) ?? "";
    const change = h("code", {}, clip(firstEdited.trim(), 64));
    const item = tile(
      exampleNamed(example)?.title ?? file,
      [about, h("br"), change],
      () => void workspace.openDraft(draft),
    );
    const onclick = () => {
      if (!confirm(`Delete your draft of ${file}?`)) return;
      workspace.deleteDraft(draft);
      render();
    };
    item.append(iconButton("trash", `Delete the draft of ${file}`, { onclick }));
    return item;
  }

  function render(): void {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = (...texts: string[]) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
    const drafts = allDrafts().filter(({ document }) => matches(document.file, document.source));
    if (only) {
      const none = "No drafts here. Whatever you edit is kept in this browser, and listed here.";
      fill(list, drafts.length > 0 ? section("Your drafts", drafts.map(draftTile)) : h("p", { class: "empty" }, none));
      return;
    }
    const found = inOrder.filter(({ name, group, title, about, source }) => matches(name, group, title, about, source));
    const groups = [...Map.groupBy(found, (example) => example.group)];
    const sections = groups.map(([group, members]) => section(groupTitles[group] ?? group, members.map(exampleTile)));
    if (matches(logTitle, logAbout)) {
      const place = groups.findIndex(([group]) => group === "pools") + 1;
      sections.splice(place, 0, section("Real traffic", [tile(logTitle, [logAbout], () => sizeLogs(transport, []))]));
    }
    if (drafts.length > 0) sections.unshift(section("Your drafts", drafts.map(draftTile)));
    fill(shortcuts, ...sections.map(shortcutTo));
    fill(list, ...sections, sections.length === 0 && h("p", { class: "empty" }, "Nothing matches."));
  }
}

function section(title: string, tiles: HTMLElement[]): HTMLElement {
  return h("section", {}, h("h3", { class: "heading" }, title), h("ul", { class: "tiles" }, ...tiles));
}

function shortcutTo(group: HTMLElement): HTMLElement {
  const onclick = () => {
    group.scrollIntoView();
    group.querySelector("button")?.focus({ preventScroll: true });
  };
  return h("button", { type: "button", class: "quiet small", onclick }, group.firstChild?.textContent ?? "");
}
