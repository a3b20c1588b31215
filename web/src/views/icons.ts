import { type Attributes, h, svg } from "../dom.ts";

// Strokes on a 16 by 16 grid.
const paths = {
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  stop: "M4 4h8v8H4z",
  first: "M4 3.5v9M12 3.5L7.5 8l4.5 4.5",
  back: "M10 3.5L5.5 8l4.5 4.5",
  forward: "M6 3.5L10.5 8L6 12.5",
  last: "M12 3.5v9M4 3.5L8.5 8L4 12.5",
  bug: "M5 6h6v4.5a3 3 0 0 1-6 0zM6 6V4.5a2 2 0 0 1 4 0V6M5 9H2M14 9h-3M5 6.5L3 4.5M11 6.5l2-2M5.3 12L3 14M10.7 12l2.3 2",
  share: "M8 10V2M5 4.8L8 2l3 2.8M3 8.5V13.5h10V8.5",
  more: "M3 7.7v.6M8 7.7v.6M13 7.7v.6",
  grid: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2 4v8M14 4v8M4.5 8h7M6 6.2L4.3 8L6 9.8M10 6.2L11.7 8L10 9.8",
  sidebar: "M2 3h12v10H2zM6.5 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3l6-7",
  alert: "M8 3.5v5.5M8 12.2v.3",
  question: "M5.5 6a2.5 2.5 0 1 1 3.6 2.2C8.4 8.6 8 9 8 9.8M8 12.5v.2",
  theme: "M8 2a6 6 0 1 0 6 6a4.5 4.5 0 0 1-6-6z",
  dice: "M2.5 2.5h11v11h-11zM5.5 5.4v.2M10.5 10.4v.2M8 7.9v.2",
  flag: "M4 14V2.5h8.5L10.5 5.7l2 3.3H4",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

export type Icon = keyof typeof paths;

export function icon(name: Icon): SVGElement {
  return svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: paths[name] }),
  );
}

/** A button that shows only its icon. */
export function iconButton(name: Icon, label: string, attributes: Attributes): HTMLButtonElement {
  return h(
    "button",
    { type: "button", class: "quiet square", "aria-label": label, title: label, ...attributes },
    icon(name),
  );
}
