import { fill, h } from "../dom.ts";
import { type CreateEditor, editorLabel } from "./editor.ts";

/** The editor of a build without npm packages: a text area, with line numbers that carry the marks. */
export const createEditor: CreateEditor = (parent, onEdit) => {
  const numbers = h("div", { class: "plain-numbers", "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": editorLabel,
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    oninput: () => {
      number();
      onEdit(area.value);
    },
    onscroll: () => numbers.scrollTo(0, area.scrollTop),
  });
  parent.append(h("div", { class: "plain-editor" }, numbers, area));

  const lines = () => area.value.split("\n");
  function number(): void {
    const wanted = lines().length;
    if (wanted < numbers.childElementCount) fill(numbers);
    while (numbers.childElementCount < wanted) numbers.append(h("div", {}, numbers.childElementCount + 1));
  }
  function mark(name: string, marked: { line: number }[]): void {
    for (const old of numbers.querySelectorAll(`.${name}`)) old.classList.remove(name);
    for (const { line } of marked) numbers.children[line - 1]?.classList.add(name);
  }
  function reveal(line: number): void {
    const top = (numbers.children[line - 1] as HTMLElement | undefined)?.offsetTop ?? 0;
    if (top < area.scrollTop || top > area.scrollTop + area.clientHeight - 20)
      area.scrollTop = top - area.clientHeight / 2;
  }

  function show(source: string): void {
    area.value = source;
    number();
  }

  return {
    open(source, _, readOnly) {
      area.readOnly = readOnly;
      show(source);
    },
    replace: show,
    showProblems: (problems) => mark("problem", problems),
    showTasks: (marks) =>
      mark(
        "current",
        marks.filter((task) => task.current),
      ),
    reveal,
    goTo(line, column) {
      const start = lines()
        .slice(0, line - 1)
        .reduce((sum, text) => sum + text.length + 1, 0);
      area.focus();
      area.setSelectionRange(start + column - 1, start + column - 1);
      reveal(line);
    },
  };
};
