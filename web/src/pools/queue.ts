import type { PoolSummary } from "../api.ts";
import { resolveColor } from "../colors.ts";
import { h } from "../dom.ts";
import { count, duration, plural } from "../format.ts";
import type { Store } from "../store.ts";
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

  show({ object, from, to, meanQueue, peakQueue: peak }: PoolSummary): void {
    this.element.hidden = meanQueue === undefined;
    if (meanQueue === undefined) return;
    const { trace, result } = this.store.state;
    const isQueue = (index: number) => trace.object.get(index) === object && trace.name.get(index) === "queue";
    this.changes = trace.indexes("gauge").filter(isQueue);
    const changed = [from, ...this.changes.map((index) => trace.at.get(index))];
    // Beyond the end of a timeline that was cut, the depth is unknown.
    const cutAt = result?.truncated ? trace.at.get(trace.indexes("turn").at(-1) ?? 0) : to;
    const times = [...changed, Math.max(changed.at(-1) ?? from, Math.min(to, cutAt))];
    const depths = [0, ...this.changes.map((index) => trace.value.get(index))];
    const figures = `mean ${count(Number(meanQueue.toPrecision(3)))} · peak ${plural(peak, "job")} waiting`;
    this.summary.textContent = peak ? figures : "No job had to wait.";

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
        scales: { x: { time: false, range: [from, to > from ? to : from + 1] }, y: { range: () => fromZero(0, peak) } },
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
