import { h } from "../dom.ts";
import { andMore } from "../views/parts.ts";
import { type Figure, formatFigure, lacksFigures, type Point, type Report, setting } from "./report.ts";

const mostRows = 300;

/** The chart's figures in text, with a button that opens each point's run. */
export function sweepTable(
  report: Report,
  figure: Figure,
  withFormulas: boolean,
  open: (point: Point) => void,
): HTMLElement {
  const format = (value: number | undefined) => (value === undefined ? "" : formatFigure(value, figure));
  const unbroken = (value: number | undefined) => format(value).replace(" ", "\u00a0");
  const titles = ["Value", "95% interval", withFormulas && "Formula", report.targets && "Target"].filter(Boolean);
  const rows = report.points.slice(0, mostRows).flatMap((point) => {
    const { value, low, high } = point.figures[figure.name] ?? {};
    const lacking = lacksFigures(point, figure) ? point.status : "–";
    const opener = h(
      "button",
      { type: "button", class: "small quiet", onclick: () => open(point) },
      setting(report, point),
    );
    const figures = h(
      "tr",
      {},
      h("th", { scope: "row" }, opener),
      h("td", { class: "number" }, format(value) || lacking),
      h("td", { class: "number hint interval" }, low !== high && [low, high].map(unbroken).join(" to\u00a0")),
      withFormulas && h("td", { class: "number" }, format(point.theory?.[figure.name])),
      report.targets && h("td", { class: `number ${point.target}` }, point.target),
    );
    const remark = h("td", { class: "hint", colspan: titles.length + 1 }, point.message);
    return point.message ? [figures, h("tr", { class: "remark" }, remark)] : [figures];
  });
  const head = h("tr", {}, h("th", {}, "Setting"), ...titles.map((title) => h("th", { class: "number" }, title)));
  const table = h("table", { class: "data", "aria-label": figure.name }, h("thead", {}, head), h("tbody", {}, ...rows));
  return h("div", { class: "figures" }, table, andMore(report.points.length, mostRows));
}
