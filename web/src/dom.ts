export type Child = Node | string | number | false | undefined;

type Listeners = { [K in keyof HTMLElementEventMap as `on${K}`]?: (event: HTMLElementEventMap[K]) => void };

/** Attributes by their HTML names, and listeners as `onclick`. `false` and `undefined` leave one out. */
export type Attributes = Listeners & Record<string, unknown>;

/** Makes an HTML element. Strings become text, never markup. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return build(document.createElement(tag), attributes, children);
}

/** Makes an SVG element. */
export function svg<K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[K] {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function build<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value as EventListener);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/** Replaces the children of `parent`. */
export function fill(parent: Element, ...children: Child[]): void {
  const present = children.filter((child) => child !== false && child !== undefined);
  parent.replaceChildren(...present.map((child) => (typeof child === "number" ? String(child) : child)));
}

/** Saves `content` as a file on the visitor's machine. */
export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Text in which `backticks` mark code. */
export function prose(text: string): Child[] {
  return text.split(/`([^`\n]+)`/).map((part, place) => (place % 2 ? h("code", {}, part) : part));
}

/** Like `fill`, but if the focus was inside, it goes to the new element with the same `data-key`, or to `fallback`. */
export function refill(parent: HTMLElement, children: Child[], fallback?: HTMLElement): void {
  const focused = parent.contains(document.activeElement) && (document.activeElement as HTMLElement);
  fill(parent, ...children);
  if (!focused) return;
  const keyed = [...parent.querySelectorAll<HTMLElement>("[data-key]")];
  const heir = keyed.find((element) => element.dataset.key === focused.dataset.key) ?? keyed[0] ?? fallback;
  heir?.focus({ preventScroll: true });
}
