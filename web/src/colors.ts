import { h } from "./dom.ts";

export const taskColors = 8;

/** The CSS variable with a task's colour. Id 0, the top level, is grey. */
export function taskColor(id: number): string {
  return id > 0 ? `--task-${((id - 1) % taskColors) + 1}` : "--muted";
}

/** A `style` attribute that sets `--task`, which classes such as `chip` paint with. */
export function taskStyle(id: number): string {
  return `--task: var(${taskColor(id)})`;
}

/** The present value of a colour variable, such as "--accent", in a form that a canvas takes. */
export function resolveColor(variable: string): string {
  const probe = document.body.appendChild(h("span", { style: `color: var(${variable})` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
