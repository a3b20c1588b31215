export interface Gestures {
  tap(x: number, y: number): void;
  /** Without a point, the pointer has left. */
  hover(point?: { x: number; y: number }): void;
  pan(pixels: number): void;
  zoom(factor: number, x: number): void;
}

const dragThreshold = 5;

/** Turns mouse, wheel and touch into gestures. Moving up and down is left to the browser's scrolling. */
export function listenForGestures(element: HTMLElement, on: Gestures): void {
  const pointers = new Map<number, number>();
  let travelled = 0;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    travelled = pointers.size ? Number.POSITIVE_INFINITY : 0;
    pointers.set(event.pointerId, event.offsetX);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const before = pointers.get(pointerId);
    if (before === undefined) return on.hover({ x, y });
    pointers.set(pointerId, x);
    travelled += Math.abs(x - before);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other === undefined) on.pan(before - x);
    else on.zoom(Math.max(20, Math.abs(x - other)) / Math.max(20, Math.abs(before - other)), other);
    on.hover();
  });
  element.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < dragThreshold) on.tap(event.offsetX, event.offsetY);
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  element.addEventListener("pointerleave", () => on.hover());
  element.addEventListener("dblclick", (event) => on.zoom(event.shiftKey ? 1 / 3 : 3, event.offsetX));
  element.addEventListener(
    "wheel",
    (event) => {
      const { deltaX, deltaY } = event;
      if (event.ctrlKey || event.metaKey) on.zoom(Math.exp(-Math.max(-50, Math.min(deltaY, 50)) / 100), event.offsetX);
      else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) on.pan(deltaX || deltaY);
      else return;
      event.preventDefault();
    },
    { passive: false },
  );
}
