import { download, fill, h } from "../dom.ts";
import { fade } from "../inputs.ts";
import { SweepPlot } from "./plot.ts";
import type { Point, Report } from "./report.ts";
import { sweepTable } from "./table.ts";

const tones = { met: "meets", none: "misses", unclear: "unclear" };

/** A sweep's answers, and the chart and table of the figure that is chosen. */
export class SweepResults {
  private readonly answers = h("div", { class: "answers", "aria-live": "polite" });
  private readonly caveat = h("p", { class: "caveat", "aria-live": "polite" });
  private readonly findings: HTMLElement;
  private readonly figure = h("select", { onchange: () => this.draw() });
  private readonly formulas = h("input", { type: "checkbox", onchange: () => this.draw() });
  private readonly table = h("div");
  private readonly plot: SweepPlot;
  private readonly details: HTMLElement;
  private report: Report | undefined;
  readonly element: HTMLElement;

  constructor(private readonly open: (point: Point) => void) {
    this.plot = new SweepPlot(open);
    const controls = h(
      "div",
      { class: "row" },
      h("label", { class: "field" }, "Figure", this.figure),
      h("label", { class: "field" }, this.formulas, "M/M/c and M/M/c/K formulas"),
      h("button", { type: "button", class: "small quiet push", onclick: () => this.save() }, "Save as JSON"),
    );
    this.details = h("div", { hidden: true }, controls, this.plot.element, this.table);
    this.findings = h("div", {}, this.answers, this.details);
    this.element = h("div", {}, this.caveat, this.findings);
  }

  /** Shows a report, whole or so far. The first with figures picks the one that its target is about. */
  show(report: Report): void {
    const names = report.figures.map(({ name }) => name);
    const earlier = this.report?.figures.length ? this.figure.value : undefined;
    const wanted = [earlier, report.targets?.[0]?.figure, this.figure.value, "response.p99"];
    const chosen = wanted.find((name) => name !== undefined && names.includes(name));
    if (names.length > 0 && (!earlier || names.length !== this.figure.length)) {
      fill(this.figure, ...names.map((name) => h("option", { value: name, selected: name === chosen }, name)));
    }
    this.report = report;
    const answers = (report.answers ?? []).map(({ verdict, message }) => h("p", { class: tones[verdict] }, message));
    const failure = names.length === 0 && report.points[0]?.message;
    fill(this.answers, ...(failure ? [h("p", { class: "misses" }, failure)] : answers));
    this.draw();
  }

  /** Says why the results are not the answer to what the page now asks, if they are not. */
  qualify(caveat: string, outdated: boolean): void {
    if (this.caveat.textContent !== caveat) this.caveat.textContent = caveat;
    fade(this.findings, outdated);
  }

  /** Replaces the results by a remark, or by an error. */
  clear(message = "", tone: "hint" | "misses" = "hint"): void {
    this.report = undefined;
    fill(this.answers, message !== "" && h("p", { class: tone }, message));
    this.draw();
  }

  draw(): void {
    const { report } = this;
    const figure = report?.figures.find(({ name }) => name === this.figure.value);
    this.details.hidden = !figure;
    if (!report || !figure) return;
    this.formulas.disabled = !report.points.some((point) => point.theory?.[figure.name] !== undefined);
    const withFormulas = this.formulas.checked && !this.formulas.disabled;
    this.plot.show(report, figure, withFormulas);
    fill(this.table, sweepTable(report, figure, withFormulas, this.open));
  }

  private save(): void {
    download("sweep.json", new Blob([JSON.stringify(this.report, null, 2)], { type: "application/json" }));
  }
}
