// Small pieces that several views use.

import { taskStyle } from "../colors.ts";
import { type Child, h } from "../dom.ts";
import { clip, count } from "../format.ts";
import type { Trace } from "../trace/trace.ts";

/** A task's name, in its colour. */
export function chip(trace: Trace, task: number): HTMLElement {
  return tinted({ name: trace.taskName(task), tint: task });
}

export function tinted({ name, tint }: { name: string; tint: number }): HTMLElement {
  return h("span", { class: "chip", style: taskStyle(tint) }, clip(name, 32));
}

export function firstOf<T>(items: Iterable<T>, most: number): T[] {
  const first: T[] = [];
  for (const item of items) {
    if (first.length === most) break;
    first.push(item);
  }
  return first;
}

/** Stands for what a list leaves out. */
export function andMore(total: number, shown: number): Child {
  return total > shown && h("span", { class: "hint" }, `and ${count(total - shown)} more`);
}

export function card(title: string, ...content: Child[]): HTMLElement {
  return h("section", { class: "card" }, h("h3", { class: "heading" }, title), ...content);
}
