import { fill, h } from "../dom.ts";
import type { Preview } from "./report.ts";

const units = ["ms", "s", "us", "ns", "m", "h", "d"];

/** How to read a log, and what to ask of it. A field has the name of its flag, which messages use. */
export class SizeForm {
  private readonly columns = { at: choice([]), took: choice([]) };
  private readonly reading = {
    unit: choice(units),
    end: choice([]),
    waited: choice([]),
    atUnit: choice(units),
    stamp: choice(["start", "end"]),
    dates: choice(["dmy", "mdy"]),
    decimal: choice(["point", "comma"]),
    spread: choice(["random", "even", "none"]),
    zone: text("+02:00"),
  };
  private readonly tookText = text("50ms");
  private readonly hadWorkers = h("input", { type: "number", min: 1 });
  private readonly batch = h("input", { type: "checkbox" });
  private readonly target = text("wait.p99<200ms", "target");
  private readonly scale = text("1,2,4");
  private readonly queue = h("input", { type: "number", min: 0 });
  private readonly timeout = text("2s");
  private readonly main = h("div", { class: "row" });
  private readonly others = h("div", { class: "row" });
  readonly more = h("details", {}, h("summary", {}, "More settings"), this.others);
  readonly fields = [this.main, this.more];

  /** Offers the log's columns, with the likeliest chosen. */
  suggest({ format, columns, at, took, unit }: Preview, action: HTMLElement): void {
    const { reading } = this;
    for (const select of [this.columns.at, this.columns.took, reading.end, reading.waited]) offer(select, columns);
    [this.columns.at.value, this.columns.took.value, reading.unit.value] = [at, took, unit];
    const batch = format === "job log";
    this.target.value = batch ? "" : "wait.p99<200ms";
    this.target.placeholder = batch ? "duration<2h" : "none: show the knee";
    const table = columns.length > 0;
    fill(
      this.main,
      table && field("Arrival", this.columns.at),
      table && field("Duration", this.columns.took),
      table && field("Unit", reading.unit),
      field("Target", this.target),
      field("Scale", this.scale),
      action,
    );
    const flags = {
      queue: this.queue,
      timeout: this.timeout,
      "had-workers": this.hadWorkers,
      ...(table ? { end: reading.end, waited: reading.waited } : { took: this.tookText, unit: reading.unit }),
      ...{ "at-unit": reading.atUnit, stamp: reading.stamp, dates: reading.dates, decimal: reading.decimal },
      ...{ zone: reading.zone, spread: reading.spread, batch: this.batch },
    };
    fill(this.others, ...Object.entries(flags).map(([name, input]) => field(h("code", {}, `--${name}`), input)));
  }

  read(): object {
    const values = Object.entries({ ...this.columns, ...this.reading }).map(([name, { value }]) => [
      name,
      value.trim(),
    ]);
    return {
      reading: {
        ...Object.fromEntries(values),
        took: this.columns.took.value || this.tookText.value.trim(),
        hadWorkers: this.hadWorkers.valueAsNumber || 0,
        batch: this.batch.checked,
      },
      targets: this.target.value.split(",").filter((target) => target.trim()),
      scales: this.scale.value.trim(),
      queue: this.queue.value === "" ? undefined : this.queue.valueAsNumber,
      timeout: this.timeout.value.trim(),
    };
  }
}

function offer(select: HTMLSelectElement, values: string[]): HTMLSelectElement {
  fill(select, ...["", ...values].map((value) => h("option", { value }, value || "–")));
  return select;
}

function choice(values: string[]): HTMLSelectElement {
  return offer(h("select"), values);
}

function text(placeholder: string, kind?: string): HTMLInputElement {
  return h("input", { type: "text", class: kind, spellcheck: "false", autocapitalize: "off", placeholder });
}

function field(label: string | HTMLElement, input: HTMLElement): HTMLElement {
  return h("label", { class: "field" }, label, input);
}
