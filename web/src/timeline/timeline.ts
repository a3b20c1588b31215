import { fill, h, svg } from "../dom.ts";
import { clip, plural } from "../format.ts";
import type { State, Store } from "../store.ts";
import type { Trace } from "../trace/trace.ts";
import { drawTimeline } from "./draw.ts";
import { listenForGestures } from "./gestures.ts";
import { describePoint, stepAt } from "./inspect.ts";
import { type Axis, axisHeight, Layout } from "./layout.ts";
import { Palette } from "./palette.ts";
import { CanvasPen, SvgPen } from "./pen.ts";
import { mostOwnLanes } from "./rows.ts";

const exportedLanes = 200;
const readableTurns = 24;

/** The swimlanes: a canvas the size of the view, inside a box that scrolls through the lanes. */
export class Timeline {
  private readonly canvas = h("canvas", { role: "img" });
  private readonly spacer = h("div");
  private readonly tooltip = h("div", { class: "tooltip", hidden: true });
  private readonly scroller = h(
    "div",
    {
      class: "lanes",
      tabindex: 0,
      role: "group",
      "aria-label": "Timeline. Left and right arrows step; plus and minus zoom.",
    },
    this.canvas,
    this.spacer,
  );
  readonly element = h("div", { class: "timeline" }, this.scroller, this.tooltip);
  private layout: Layout;
  private palette = new Palette();
  private frame = 0;

  constructor(private readonly store: Store) {
    this.layout = new Layout(store.state.trace, "turns");
    store.watch(["trace", "axis"], (state) => this.arrange(state));
    store.watch(["opened"], () => {
      this.fit();
      this.scroller.scrollTop = 0;
    });
    store.watch(["cursor"], (state) => this.follow(state));
    store.watch(["spotlight"], ({ spotlight }) => spotlight && this.reveal(spotlight.first, spotlight.last));
    store.watch(["theme"], () => {
      this.palette = new Palette();
      this.redraw();
    });
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.redraw());
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    listenForGestures(this.canvas, {
      tap: (x, y) => x >= this.layout.left && store.seek(stepAt(this.layout, x, y)),
      hover: (point) => this.explain(point),
      pan: (pixels) => this.change((layout) => layout.panTo(layout.start + pixels / layout.scale)),
      zoom: (factor, x) => this.change((layout) => layout.zoomBy(factor, x)),
    });
  }

  /** Zooms around the cursor if it is in view, and otherwise around the middle. */
  zoom(factor: number): void {
    const { layout } = this;
    const { cursor, selected } = this.store.state;
    const x = selected ? layout.x(layout.cursorPosition(cursor)) : layout.left + 4;
    this.change(() =>
      layout.zoomBy(factor, x >= layout.left && x <= layout.width ? x : (layout.left + layout.width) / 2),
    );
  }

  fit(): void {
    this.change((layout) => Object.assign(layout, { zoom: 1, start: 0 }));
  }

  /** The stretch of the run that is in view, as a picture. */
  toSvg(): Blob {
    const { trace, axis, zoom, start, lanes, laneHeight, scrollTop } = this.layout;
    const layout = new Layout(trace, axis);
    const height = Math.min(layout.fullHeight, axisHeight + exportedLanes * laneHeight);
    const width = Math.max(this.layout.width, 900);
    Object.assign(layout, { width, height, zoom, start, scrollTop: lanes.length > exportedLanes ? scrollTop : 0 });
    const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
    drawTimeline({ pen: new SvgPen(picture), layout, palette: this.palette });
    return new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
  }

  private arrange(state: State): void {
    const old = this.layout;
    const layout = new Layout(state.trace, axisOf(state));
    Object.assign(layout, { width: old.width, height: old.height, scrollTop: old.scrollTop });
    // A view that is zoomed in stays on its stretch of the axis, while the run grows or is edited.
    if (layout.axis === old.axis && old.zoom > 1) layout.zoom = layout.span / old.span;
    layout.zoomBy(1, 0);
    layout.panTo(old.start);
    this.layout = layout;
    this.element.style.setProperty("--full-height", `${layout.fullHeight}px`);
    this.canvas.ariaLabel = summaryOf(state.trace, layout.lanes.length);
    this.redraw();
  }

  /** Keeps the selected step in view. */
  private follow({ cursor, selected }: State): void {
    const { layout, scroller } = this;
    this.redraw();
    if (!selected) return;
    const position = layout.cursorPosition(cursor);
    if (position < layout.start || position > layout.start + layout.span) layout.panTo(position - layout.span / 2);
    const row = layout.rowOfStep(cursor);
    const y = row === undefined ? axisHeight : layout.y(row);
    if (y < axisHeight || y > layout.height) scroller.scrollTop = layout.scrollTop + y - layout.height / 2;
  }

  /** Zooms, on the axis of time, until the stretch between two events takes a third of the view. */
  private reveal(first: number, last: number): void {
    const { layout, scroller } = this;
    const [from, to] = [layout.trace.at.get(first), layout.trace.at.get(last)];
    // An instant is shown among its neighbours.
    const around = layout.trace.at.get(Math.min(last + 20, layout.trace.length - 1)) - from;
    layout.zoomBy(layout.span / (3 * (to - from || around || layout.span)), 0);
    layout.panTo((from + to - layout.span) / 2);
    const row = layout.lanes.findIndex(({ changes }) => changes.includes(last));
    if (row >= 0) scroller.scrollTop = layout.scrollTop + layout.y(row) - layout.height / 2;
    this.redraw();
  }

  private press(event: KeyboardEvent): void {
    const { store } = this;
    const stride = event.shiftKey ? 10 : 1;
    const keys: Record<string, () => void> = {
      ArrowLeft: () => store.seek(store.state.cursor - stride),
      ArrowRight: () => store.seek(store.state.cursor + stride),
      Home: () => store.seek(0),
      End: () => store.seek(store.state.trace.steps),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      "0": () => this.fit(),
    };
    const action = keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  private explain(point?: { x: number; y: number }): void {
    const { tooltip, layout } = this;
    const words = point && describePoint(layout, point.x, point.y);
    tooltip.hidden = !words;
    if (!words) return;
    fill(tooltip, h("strong", {}, clip(words[0], 160)), clip(words[1], 240));
    const left = Math.max(4, Math.min(point.x + 12, layout.width - tooltip.offsetWidth - 4));
    tooltip.style.translate = `${left}px ${point.y + 18}px`;
  }

  private change(move: (layout: Layout) => void): void {
    move(this.layout);
    this.redraw();
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const { canvas, layout, palette } = this;
    const { clientWidth: width, clientHeight: height, scrollTop } = this.scroller;
    const context = canvas.getContext("2d");
    if (!context || width === 0) return;
    Object.assign(layout, { width, height, scrollTop });
    Object.assign(canvas, {
      width: Math.round(width * devicePixelRatio),
      height: Math.round(height * devicePixelRatio),
    });
    canvas.style.height = `${height}px`;
    this.spacer.style.height = `${Math.max(0, layout.fullHeight - height)}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    const { cursor, selected } = this.store.state;
    if (layout.lanes.length)
      drawTimeline({ pen: new CanvasPen(context), layout, palette }, selected ? cursor : undefined);
  }
}

/**
 * Unless the visitor has chosen, time suits a run with cores, workers or a crowd of tasks. Turns suit
 * the rest, and also a pool in a run so short that each turn can be read.
 */
export function axisOf({ axis, trace }: State): Axis {
  if (trace.turns === 0 && trace.duration > 0) return "time";
  if (trace.onServices) return axis ?? "turns";
  const readable = trace.turns <= readableTurns;
  const workers = [...trace.objects.values()].some(
    ({ lanes, type }) => lanes.size > 0 && !(readable && type === "pool"),
  );
  const timed = trace.header.real || workers || trace.tasks.size > mostOwnLanes * (trace.isAsync ? 5 : 1);
  return axis ?? (timed && trace.duration > 0 ? "time" : "turns");
}

function summaryOf(trace: Trace, lanes: number): string {
  return `${plural(lanes, "lane")}, ${trace.byTurns ? plural(trace.turns, "turn") : plural(trace.length, "event")}`;
}
