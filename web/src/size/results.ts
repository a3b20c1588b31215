import { resolveColor, taskColor } from "../colors.ts";
import { download, fill, h } from "../dom.ts";
import { count, duration, plural } from "../format.ts";
import { axis, Chart, fromZero, paths, strokeSegments, type uPlot, wholeSteps } from "../pools/chart.ts";
import { type Figure, formatFigure } from "../sweep/report.ts";
import { card } from "../views/parts.ts";
import { withLabels } from "./labels.ts";
import type { Answer, Report } from "./report.ts";

/** Fills `root`, which must be on the page, with the answers, the charts and what was assumed. */
export function showReport(root: HTMLElement, report: Report): void {
  const { log, answers, figures, targets } = report;
  const [load, curve] = [new Chart(), new Chart()];
  const usual = targets[0]?.figure ?? (log.batch ? "duration" : "wait.p99");
  const options = figures.map(({ name }) => h("option", { value: name, selected: name === usual }, name));
  const figure = h("select", { onchange: () => drawChosen() }, ...options);
  const drawChosen = () => drawCurve(curve, report, figures[figure.selectedIndex] as Figure);
  const save = () => download("size.json", new Blob([JSON.stringify(report, null, 2)], { type: "application/json" }));
  const chips = answers.map(({ scale }, i) =>
    h("span", { class: "chip", style: `--task: var(${taskColor(i + 1)})` }, `${scale}×`),
  );
  fill(
    root,
    ...answers.map((answer) =>
      h("div", {}, h("p", { class: `answer ${toneOf(answer)}` }, withLabels(answer.message)), list(answer.remarks)),
    ),
    h(
      "p",
      { class: "example" },
      h("code", {}, `${log.example.place}: ${log.example.line}`),
      `Read as: ${log.example.reading}`,
    ),
    log.skipped > 0 && h("div", { class: "unclear" }, `${plural(log.skipped, "row")} left out:`, list(log.problems)),
    h(
      "div",
      { class: "charts" },
      log.load &&
        card("Load over time", load.element, h("p", { class: "hint" }, "The work that came, in busy workers.")),
      card(
        "Against workers",
        curve.element,
        h(
          "p",
          { class: "row hint" },
          h("label", { class: "field" }, "Figure", figure),
          ...(chips.length > 1 ? chips : []),
          targets.length > 0 && "A dashed line is the target.",
        ),
      ),
    ),
    table(report),
    card("What was read", list(log.text), h("div", { class: "hint" }, list(log.notes))),
    h("p", {}, h("button", { type: "button", class: "small", onclick: save }, "Save as JSON")),
  );
  if (log.load) drawLoad(load, log.load, log.span);
  drawChosen();
}

function toneOf({ workers, knee }: Answer): string {
  if (knee) return "";
  return workers === null ? "misses" : "meets";
}

function list(lines: string[]): HTMLElement {
  return h("ul", {}, ...lines.map((line) => h("li", {}, withLabels(line))));
}

function drawLoad(chart: Chart, load: number[], span: number): void {
  const stroke = resolveColor("--accent");
  const steps = [1, 10, 100, 1e3, 5e3, 15e3, 6e4, 12e4, 3e5, 9e5, 36e5, 108e5, 216e5, 864e5, 6048e5, 2592e6];
  chart.draw(
    `Load over time: up to ${count(Math.ceil(Math.max(...load)))} busy workers`,
    {
      series: [{}, { stroke, fill: stroke, width: 1, points: { show: false }, paths: paths?.stepped?.({ align: 1 }) }],
      scales: { x: { time: false }, y: { range: fromZero(0, Math.max(...load)) } },
      axes: [axis(sinceStart, { size: 22, incrs: steps }), axis((value) => String(value), { size: 44, space: 24 })],
    },
    [[...load.keys(), load.length].map((i) => (i * span) / load.length), [...load, load.at(-1) ?? 0]],
  );
}

function sinceStart(ms: number, last: number): string {
  if (last >= 2 * 36e5) return `${ms / 36e5} h`;
  return last >= 5 * 6e4 ? `${ms / 6e4} min` : duration(ms);
}

/** Waits fall by orders of magnitude, so the chart is cut off a little above what matters: the answer. */
function drawCurve(chart: Chart, { answers, points, targets }: Report, figure: Figure): void {
  const sizes = [...new Set(points.map(({ workers }) => workers))].sort((a, b) => a - b);
  const curves = answers.map(({ scale }) =>
    sizes.map((size) => points.find((p) => p.scale === scale && p.workers === size)?.figures[figure.name] ?? null),
  );
  const limits = targets.filter((target) => target.figure === figure.name).map(({ limit }) => limit);
  const near = points.flatMap((point) => (point.minor ? [] : (point.figures[figure.name] ?? [])));
  const most = Math.max(...curves.flat().filter((value) => value !== null));
  const top = Math.max(Math.min(most, 3 * Math.max(...near)), ...limits);
  const drawLimits = (plot: uPlot) => {
    const { left, width } = plot.bbox;
    const heights = limits.map((limit) => plot.valToPos(limit, "y", true));
    strokeSegments(
      plot,
      resolveColor("--bad"),
      heights.map((y) => [left, y, left + width, y]),
      true,
    );
  };
  const series = answers.map((_, i) => {
    const stroke = resolveColor(taskColor(i + 1));
    return { stroke, width: 2, spanGaps: true, points: { size: 5, fill: stroke } };
  });
  chart.draw(
    `${figure.name} against workers. The table below has the figures.`,
    {
      series: [{}, ...series],
      scales: { x: { time: false }, y: { range: fromZero(0, top) } },
      axes: [
        axis(count, { size: 22, incrs: wholeSteps }),
        axis((value) => formatFigure(value, figure), { size: 68, space: 24 }),
      ],
      hooks: { draw: [drawLimits] },
    },
    [sizes, ...curves],
  );
}

function table({ answers, figures, points, targets }: Report): HTMLElement {
  const shown = figures.filter(({ minor }) => !minor);
  const [scaled, judged] = [answers.length > 1, targets.length > 0];
  const titles = [scaled && "scale", "workers", judged && "target", ...shown.map(({ name }) => name)].filter(Boolean);
  const cell = (text: string | undefined, tone = "") => h("td", { class: `number ${tone}` }, text);
  const rows = points
    .filter(({ minor }) => !minor)
    .map(({ scale, workers, target, figures: values }) =>
      h(
        "tr",
        {},
        scaled && cell(`${scale}×`),
        cell(count(workers)),
        judged && cell(target, target),
        ...shown.map((figure) => {
          const value = values[figure.name];
          return cell(value === undefined ? "–" : formatFigure(value, figure));
        }),
      ),
    );
  const head = h("tr", {}, ...titles.map((title) => h("th", { class: "number" }, title)));
  const whole = h("table", { class: "data" }, h("thead", {}, head), h("tbody", {}, ...rows));
  return h("div", { class: "scrolls", role: "region", "aria-label": "Figures by size", tabindex: 0 }, whole);
}
