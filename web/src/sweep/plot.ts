import { resolveColor, taskColor } from "../colors.ts";
import { fill, h } from "../dom.ts";
import { count } from "../format.ts";
import { axis, Chart, type uPlot, wholeSteps } from "../pools/chart.ts";
import { type Curve, overlay } from "./overlay.ts";
import { type Figure, formatFigure, lacksFigures, type Point, type Report, setting } from "./report.ts";

/** One figure against the minimised parameter, with error bars, targets and formulas. */
export class SweepPlot {
  private readonly chart: Chart;
  private readonly legend = h("p", { class: "row hint" });
  private curves: Curve[] = [];
  private figure = "";
  readonly element: HTMLElement;

  constructor(open: (point: Point) => void) {
    this.chart = new Chart((plot) => {
      const point = this.pointUnderCursor(plot);
      if (point) open(point);
    });
    this.element = h("div", {}, this.chart.element, this.legend);
  }

  show(report: Report, figure: Figure, withFormulas: boolean): void {
    const across = acrossOf(report);
    const curves = curvesOf(report, across.values);
    [this.curves, this.figure] = [curves, figure.name];
    const column = (read: (point: Point) => number | undefined) =>
      curves.map(({ points }) => points.map((point) => (point && read(point)) ?? null));
    const measured = column((point) => point.figures[figure.name]?.value);
    const formulas = withFormulas ? column((point) => point.theory?.[figure.name]) : [];
    const limits = (report.targets ?? []).filter((target) => target.figure === figure.name).map(({ limit }) => limit);
    const shown = [...measured.flat(), ...formulas.flat(), ...limits].filter((value) => value !== null);
    const colors = curves.map(({ color }) => resolveColor(color));
    const width = across.numeric ? 2 : 0;
    this.chart.draw(
      `${figure.name} against ${report.minimise}. The table below has the figures.`,
      {
        series: [
          {},
          ...colors.map((stroke) => ({ stroke, width, points: { show: true, size: 7, width: 1, fill: stroke } })),
          ...formulas.map((_, i) => ({ stroke: colors[i], width, dash: [2, 4], points: { show: true, size: 5 } })),
        ],
        scales: { x: { time: false, range: across.range }, y: { range: heightOf(shown, report.points, figure) } },
        axes: [across.axis, axis((value) => formatFigure(value, figure), { size: 68, space: 24 })],
        hooks: { draw: [overlay(curves, across.places, figure, limits)] },
      },
      [across.places, ...measured, ...formulas],
    );
    const chips = curves
      .filter(({ name }) => name)
      .map(({ name, color }) => h("span", { class: "chip", style: `--task: var(${color})` }, name));
    const remarks = [
      "Bars are 95% intervals.",
      limits.length > 0 && "The dashed line is the target.",
      withFormulas && "Dotted lines are the formulas.",
      report.points.some((point) => lacksFigures(point, figure)) && "× is unstable or failed.",
      "Click a point to open its run.",
    ];
    fill(this.legend, ...chips, remarks.filter(Boolean).join(" "));
  }

  private pointUnderCursor(plot: uPlot): Point | undefined {
    const { left = 0, top = 0 } = plot.cursor;
    const distance = (point: Point) => {
      const value = point.figures[this.figure]?.value;
      return Math.abs((value === undefined ? 0 : plot.valToPos(value, "y")) - top);
    };
    const candidates = this.curves.flatMap(({ points }) => points[plot.posToIdx(left)] ?? []);
    return candidates.sort((a, b) => distance(a) - distance(b))[0];
  }
}

function curvesOf(report: Report, values: unknown[]): Curve[] {
  const curves = new Map<string, Curve>();
  for (const point of report.points) {
    const name = setting(report, point, report.minimise);
    const curve = curves.get(name) ?? { name, color: taskColor(curves.size + 1), points: values.map(() => undefined) };
    curve.points[values.indexOf(point.params[report.minimise])] = point;
    curves.set(name, curve);
  }
  return [...curves.values()];
}

/** The x axis. Values that are not numbers stand evenly apart, in the order they were given. */
function acrossOf(report: Report) {
  const values = [...(report.axes.find(({ name }) => name === report.minimise)?.values ?? [])];
  const numbers = values.every((value) => typeof value === "number") && values.sort((a, b) => a - b);
  const places = numbers || values.map((_, i) => i);
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const margin = (last - first) / 25 || 1;
  const steps = places.every(Number.isInteger) && { incrs: wholeSteps };
  const name = numbers ? count : (place: number) => String(values[place] ?? "");
  return {
    values,
    places,
    numeric: Boolean(numbers),
    range: [first - margin, last + margin] as [number, number],
    axis: axis(name, { label: report.minimise, labelSize: 16, size: 22, ...steps }),
  };
}

/** Room for the values, and for their error bars unless one is so long that it would flatten the rest. */
function heightOf(values: number[], points: Point[], { name }: Figure): [number, number] {
  if (values.length === 0) return [0, 1];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const low = Math.min(least, ...points.map((point) => point.figures[name]?.low ?? least));
  const high = Math.max(most, ...points.map((point) => point.figures[name]?.high ?? most));
  const top = Math.min(high, most + Math.abs(most) / 2);
  const margin = (top - low) / 8 || Math.abs(top) / 8 || 1;
  return [low < 0 ? low - margin : Math.max(0, low - margin), top + margin];
}
