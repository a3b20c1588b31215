import type { PoolSummary } from "../api.ts";
import { resolveColor } from "../colors.ts";
import { fill, h } from "../dom.ts";
import { count, duration } from "../format.ts";
import { axis, Chart, fromZero, paths, strokeSegments, type uPlot, wholeSteps } from "./chart.ts";

const marks = ["p50", "p95", "p99"] as const;

/** A histogram of one kind of sample, with its percentiles marked. */
export class LatencyView {
  private readonly choice = h("select", { "aria-label": "Histogram of", onchange: () => this.draw() });
  private readonly summary = h("p", { class: "hint" });
  private readonly chart = new Chart();
  private pool: PoolSummary | undefined;
  readonly element = h(
    "section",
    { class: "card" },
    h("div", { class: "row" }, this.choice, this.summary),
    this.chart.element,
  );

  show(pool: PoolSummary): void {
    this.pool = pool;
    const names = pool.distributions.map(({ name }) => name);
    const chosen = [this.choice.value, "response"].find((name) => names.includes(name));
    fill(this.choice, ...names.map((name) => h("option", { value: name, selected: name === chosen }, name)));
    this.element.hidden = names.length === 0;
    this.draw();
  }

  private draw(): void {
    const distribution = this.pool?.distributions.find(({ name }) => name === this.choice.value);
    if (!distribution) return;
    const format = this.pool?.object ? duration : count;
    const figures = marks.map((mark) => `${mark} ${format(Number(distribution[mark].toPrecision(3)))}`);
    this.summary.textContent = figures.join(" · ");

    const { start, width, bins } = distribution;
    const centres = bins.map((_, bin) => start + (bin + 0.5) * width);
    const markColor = resolveColor("--warn");
    const drawMarks = (plot: uPlot) => {
      const places = marks.map((mark) => plot.valToPos(distribution[mark], "x", true));
      const segments = places.map((x) => [x, 0, x, plot.ctx.canvas.height]);
      strokeSegments(plot, markColor, segments, true);
    };
    const bars = paths?.bars?.({ size: [0.9, 60] });
    this.chart.draw(
      `Histogram of ${this.choice.value}: ${this.summary.textContent}`,
      {
        series: [{}, { fill: resolveColor("--accent"), width: 0, paths: bars, points: { show: false } }],
        scales: {
          x: { time: false, range: [start, start + bins.length * width] },
          y: { range: fromZero(0, Math.max(...bins)) },
        },
        axes: [axis(format, { size: 26, space: 70 }), axis(count, { incrs: wholeSteps, size: 48 })],
        hooks: { draw: [drawMarks] },
      },
      [centres, bins],
    );
  }
}
