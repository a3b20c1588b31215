import type uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { resolveColor } from "../colors.ts";
import { fill, h, prose } from "../dom.ts";
import "./chart.css";

/** A build without npm packages has no charts. Their figures are still there in text. */
const Plot = await import("uplot").then(
  (library) => library.default,
  () => undefined,
);
const noCharts = "A plain `go install` has no charts; `./build.sh` and the releases do.";

export const paths = Plot?.paths;

export type ChartOptions = Omit<uPlot.Options, "width" | "height">;

/** A uPlot chart that fills its place, whose size is up to CSS. It is a picture, so give its figures in text too. */
export class Chart {
  readonly element = h("div", { class: "chart", role: "img" });
  private plot: uPlot | undefined;

  constructor(onClick?: (plot: uPlot) => void) {
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(this.element);
    if (onClick) {
      this.element.classList.add("clickable");
      this.element.addEventListener("click", ({ target }) => {
        if (target instanceof Node && this.plot?.over.contains(target)) onClick(this.plot);
      });
    }
  }

  draw(label: string, options: ChartOptions, data: uPlot.AlignedData): void {
    this.plot?.destroy();
    this.element.setAttribute("aria-label", label);
    if (!Plot) {
      fill(this.element, h("p", { class: "empty" }, ...prose(noCharts)));
      return;
    }
    const padding: uPlot.Padding = [8, 16, 0, 0];
    const defaults = { padding, legend: { show: false }, cursor: { y: false, drag: { x: false, y: false } } };
    this.plot = new Plot({ ...defaults, ...options, ...this.size() }, data, this.element);
  }

  redraw(): void {
    this.plot?.redraw(false);
  }

  private size(): { width: number; height: number } {
    return { width: Math.max(200, this.element.clientWidth), height: Math.max(100, this.element.clientHeight) };
  }
}

/** An axis in the page's colours. `format` also gets the last tick, so that all can have one unit. */
export function axis(format: (value: number, last: number) => string, options: uPlot.Axis = {}): uPlot.Axis {
  const lines = { stroke: resolveColor("--border"), width: 1 };
  return {
    stroke: resolveColor("--muted"),
    font: "11px system-ui, sans-serif",
    labelFont: "12px system-ui, sans-serif",
    grid: lines,
    ticks: { ...lines, size: 4 },
    values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : format(tick, ticks.at(-1) ?? tick))),
    ...options,
  };
}

/** The steps of an axis that counts things. */
export const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((power) => [power, 2 * power, 5 * power]);

/** From zero, or from below it if need be, to a little above the highest value. */
export function fromZero(least: number, most: number): [number, number] {
  return [Math.min(0, least * 1.08), most > 0 ? most * 1.08 : 1];
}

/** Strokes straight segments, each [x1, y1, x2, y2] in the canvas's pixels, within the plot's frame. */
export function strokeSegments(plot: uPlot, color: string, segments: number[][], dashed = false): void {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  for (const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] of segments) {
    ctx.moveTo(x1, y1);
    ctx.lineTo(x2, y2);
  }
  ctx.strokeStyle = color;
  ctx.lineWidth = 1.5 * devicePixelRatio;
  ctx.setLineDash(dashed ? [6 * devicePixelRatio, 4 * devicePixelRatio] : []);
  ctx.stroke();
  ctx.restore();
}

export type { uPlot };
