import { resolveColor } from "../colors.ts";
import { h } from "../dom.ts";
import { count, duration, plural } from "../format.ts";
import type { Store } from "../store.ts";
import type { Trace } from "../trace/trace.ts";
import { axis, Chart, fromZero, paths, strokeSegments, type uPlot, wholeSteps } from "./chart.ts";

/** The length of a queue over time, with a line at the debugger's cursor. A click moves that. */
export class QueueView {
  private readonly summary = h("p", { class: "hint" });
  private readonly chart: Chart;
  private changes: number[] = [];
  readonly element: HTMLElement;

  constructor(private readonly store: Store) {
    this.chart = new Chart((plot) => this.seek(plot.posToVal(plot.cursor.left ?? 0, "x")));
    const heading = h("div", { class: "row" }, h("h3", { class: "heading" }, "Queue depth"), this.summary);
    this.element = h("section", { class: "card" }, heading, this.chart.element);
  }

  show(trace: Trace, changes: number[]): void {
    this.changes = changes;
    const times = [0, ...changes.map((index) => trace.at.get(index)), trace.duration || 1];
    const depths = [0, ...changes.map((index) => trace.value.get(index))];
    const peak = depths.reduce((most, depth) => Math.max(most, depth));
    const area = depths.reduce((sum, depth, i) => sum + depth * ((times[i + 1] ?? 0) - (times[i] ?? 0)), 0);
    const mean = Number((area / (trace.duration || 1)).toPrecision(3));
    this.summary.textContent = peak
      ? `mean ${count(mean)} · peak ${plural(peak, "job")} waiting`
      : "No job had to wait.";

    const line = { stroke: resolveColor("--accent"), fill: resolveColor("--accent-soft"), points: { show: false } };
    const cursorColor = resolveColor("--text");
    const drawCursor = (plot: uPlot) => {
      const x = plot.valToPos(trace.timeAt(this.store.state.cursor), "x", true);
      strokeSegments(plot, cursorColor, [[x, 0, x, plot.ctx.canvas.height]]);
    };
    this.chart.draw(
      `Queue depth over time: ${this.summary.textContent}`,
      {
        series: [{}, { ...line, paths: paths?.stepped?.({ align: 1 }) }],
        scales: { x: { time: false }, y: { range: () => fromZero(0, peak) } },
        axes: [axis(duration, { size: 26, space: 70 }), axis(count, { incrs: wholeSteps, size: 48 })],
        hooks: { draw: [drawCursor] },
      },
      [times, [...depths, depths.at(-1) ?? 0]],
    );
  }

  moveCursor(): void {
    this.chart.redraw();
  }

  private seek(time: number): void {
    const { trace } = this.store.state;
    const change = this.changes.findLast((index) => trace.at.get(index) <= time);
    this.store.seek(change === undefined ? 0 : trace.stepOf(change));
  }
}
