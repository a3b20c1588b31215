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
  const rows = report.points.slice(0, mostRows).map((point) => {
    const { value, low, high } = point.figures[figure.name] ?? {};
    const lacking = lacksFigures(point, figure) ? point.status : "–";
    const opener = h(
      "button",
      { type: "button", class: "small quiet", onclick: () => open(point) },
      setting(report, point),
    );
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, opener),
      h("td", { class: "number" }, format(value) || lacking),
      h("td", { class: "number hint" }, low === high ? "" : `${format(low)} to ${format(high)}`),
      withFormulas && h("td", { class: "number" }, format(point.theory?.[figure.name])),
      h(
        "td",
        { class: "remark" },
        h("span", { class: point.target }, point.target),
        " ",
        h("span", { class: "hint" }, point.message),
      ),
    );
  });
  const titles = [figure.name, "95% interval", ...(withFormulas ? ["Formula"] : [])];
  const head = h(
    "tr",
    {},
    h("th", {}, "Setting"),
    ...titles.map((title) => h("th", { class: "number" }, title)),
    h("th", { class: "remark" }, report.targets ? "Target" : "Remarks"),
  );
  const table = h("table", { class: "data" }, h("thead", {}, head), h("tbody", {}, ...rows));
  return h("div", { class: "figures" }, table, andMore(report.points.length, mostRows));
}
