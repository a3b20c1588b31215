import { resolveColor } from "../colors.ts";
import { fill, h } from "../dom.ts";
import { count, duration } from "../format.ts";
import { axis, Chart, fromZero, paths, strokeSegments, type uPlot, wholeSteps } from "./chart.ts";
import { histogram, type Measures, percentile } from "./measures.ts";

const marks = [50, 95, 99];

/** A histogram of one kind of sample, with its percentiles marked. */
export class LatencyView {
  private readonly choice = h("select", { "aria-label": "Histogram of", onchange: () => this.draw() });
  private readonly summary = h("p", { class: "hint" });
  private readonly chart = new Chart();
  private measures: Measures | undefined;
  readonly element = h(
    "section",
    { class: "card" },
    h("div", { class: "row" }, this.choice, this.summary),
    this.chart.element,
  );

  show(measures: Measures): void {
    this.measures = measures;
    const names = [...measures.samples.keys()];
    const chosen = [this.choice.value, "response"].find((name) => names.includes(name));
    fill(this.choice, ...names.map((name) => h("option", { value: name, selected: name === chosen }, name)));
    this.element.hidden = names.length === 0;
    this.draw();
  }

  private draw(): void {
    const values = this.measures?.samples.get(this.choice.value);
    if (!values) return;
    const sorted = Float64Array.from(values).sort();
    const format = this.measures?.object ? duration : count;
    const figures = marks.map((mark) => `p${mark} ${format(Number(percentile(sorted, mark / 100).toPrecision(3)))}`);
    this.summary.textContent = figures.join(" · ");

    const { width, centres, counts } = histogram(sorted);
    const markColor = resolveColor("--warn");
    const drawMarks = (plot: uPlot) => {
      const places = marks.map((mark) => plot.valToPos(percentile(sorted, mark / 100), "x", true));
      const segments = places.map((x) => [x, 0, x, plot.ctx.canvas.height]);
      strokeSegments(plot, markColor, segments, true);
    };
    const bars = paths?.bars?.({ size: [0.9, 60] });
    this.chart.draw(
      `Histogram of ${this.choice.value}: ${this.summary.textContent}`,
      {
        series: [{}, { fill: resolveColor("--accent"), width: 0, paths: bars, points: { show: false } }],
        scales: {
          x: { time: false, range: [(centres[0] ?? 0) - width / 2, (centres.at(-1) ?? 0) + width / 2] },
          y: { range: fromZero(0, Math.max(...counts)) },
        },
        axes: [axis(format, { size: 26, space: 70 }), axis(count, { incrs: wholeSteps, size: 48 })],
        hooks: { draw: [drawMarks] },
      },
      [centres, counts],
    );
  }
}
