import { h } from "../dom.ts";

const keySteps: Record<string, number> = { ArrowLeft: -4, ArrowUp: -4, ArrowRight: 4, ArrowDown: 4 };

/** The gap between two panes. Dragging it sets `--columns` or `--rows` on their parent, a grid. */
export function splitter(orientation: "vertical" | "horizontal", label: string): HTMLElement {
  const across = orientation === "vertical";
  const share = (x: number, y: number) => {
    const box = (handle.parentElement as HTMLElement).getBoundingClientRect();
    return 100 * (across ? (x - box.left) / box.width : (y - box.top) / box.height);
  };
  const present = () => share(handle.getBoundingClientRect().x + 4, handle.getBoundingClientRect().y + 4);
  const resize = (percent: number) => {
    const bounded = Math.max(15, Math.min(85, percent));
    handle.parentElement?.style.setProperty(
      across ? "--columns" : "--rows",
      `minmax(0, ${bounded}%) var(--gap) minmax(0, 1fr)`,
    );
    handle.ariaValueNow = bounded.toFixed();
  };
  const handle: HTMLElement = h("div", {
    class: "splitter",
    role: "separator",
    tabindex: 0,
    "aria-orientation": orientation,
    "aria-label": label,
    "aria-valuenow": 50,
    onfocus: () => Object.assign(handle, { ariaValueNow: present().toFixed() }),
    onpointerdown: (event) => {
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => handle.hasPointerCapture(event.pointerId) && resize(share(event.clientX, event.clientY)),
    onkeydown: ({ key }) => key in keySteps && resize(present() + (keySteps[key] ?? 0)),
  });
  return handle;
}
