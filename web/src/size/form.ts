import { fill, h } from "../dom.ts";
import { type Flag, labels } from "./labels.ts";
import type { Preview } from "./report.ts";

const units = ["ms", "s", "us", "ns", "m", "h", "d"];
const encodings = ["windows-1252", "windows-1250", "windows-1251", "utf-16le", "shift_jis", "gbk", "euc-kr"];

/** How to read a log, and what to ask of it. */
export class SizeForm {
  private readonly inputs = {
    at: choice([]) as HTMLSelectElement | HTMLInputElement,
    took: choice([]) as HTMLSelectElement | HTMLInputElement,
    unit: choice(units),
    "log-format": text("nginx's log_format or Apache's LogFormat", "wide"),
    where: text("path=/api/*", "long"),
    target: text("", "long"),
    scale: text("1,2,4"),
    queue: h("input", { type: "number", min: 0 }),
    timeout: text("2s"),
    "had-workers": h("input", { type: "number", min: 1 }),
    end: choice([]),
    waited: choice([]) as HTMLSelectElement | HTMLInputElement,
    "at-unit": choice(units),
    stamp: choice(["start", "end"]),
    dates: choice(["dmy", "mdy"]),
    decimal: choice(["point", "comma"]),
    zone: text("+02:00"),
    spread: choice(["random", "even", "none"]),
    encoding: choice(encodings),
    pool: text(""),
    batch: h("input", { type: "checkbox" }),
  } satisfies Record<Flag, HTMLElement>;
  private readonly main = h("div", { class: "row" });
  private readonly others = h("div", { class: "row" });
  private readonly more = h("details", {}, h("summary", {}, "More settings"), this.others);
  readonly fields = [this.main, this.more];
  readonly encoding = this.inputs.encoding;

  /** Offers the fields that apply to a log. Of its columns, the likeliest are chosen. */
  suggest({ format, columns, at, took, unit }: Preview, action: HTMLElement): void {
    const { inputs } = this;
    const table = columns.length > 0;
    // Columns are listed for a table. In another log, a field is the exception, and is typed.
    inputs.at = table ? choice(columns) : text("");
    inputs.took = table ? choice(columns) : text("");
    inputs.waited = table ? choice(columns) : text("");
    offer(inputs.end, columns);
    inputs.at.value = at;
    inputs.took.value = took;
    inputs.unit.value = unit;
    // A format says which fields to read, so the suggested columns must not overrule it.
    inputs["log-format"].oninput = () => {
      if (table) for (const input of [inputs.at, inputs.took, inputs.unit]) input.value = "";
    };
    const batch = format === "job log";
    if (!this.main.hasChildNodes()) inputs.target.value = batch ? "" : "wait.p99<200ms";
    inputs.target.placeholder = batch ? "duration<2h" : "none: show the knee";

    const first: Flag[] = [];
    if (format === "access log" || format === "columns") first.push("log-format");
    if (table) first.push("at");
    if (table || format === "access log") first.push("took", "unit");
    first.push(format === "trace" ? "pool" : "where", "target", "scale");
    const absent: Flag[] = ["pool", ...(table ? [] : ["end" as const])];
    const rest = (Object.keys(labels) as Flag[]).filter((flag) => !first.includes(flag) && !absent.includes(flag));
    const field = (flag: Flag) => h("label", { class: "field" }, labels[flag], inputs[flag]);
    fill(this.main, ...first.map(field), action);
    fill(this.others, ...rest.map(field));
  }

  /** Unfolds the other settings if one of these is among them. */
  reveal(flags: Flag[]): void {
    this.more.open ||= flags.some((flag) => this.others.contains(this.inputs[flag]));
  }

  read(): object {
    const value = (flag: Flag) => this.inputs[flag].value.trim();
    const plain = [
      "at",
      "took",
      "end",
      "waited",
      "unit",
      "stamp",
      "dates",
      "decimal",
      "zone",
      "spread",
      "pool",
    ] as const;
    return {
      reading: {
        ...Object.fromEntries(plain.map((flag) => [flag, value(flag)])),
        atUnit: value("at-unit"),
        logFormat: value("log-format"),
        // A comma separates conditions only if another follows it.
        where: value("where")
          .split(/,\s*(?=[^\s,=]+\s*!?=)/)
          .filter(Boolean),
        hadWorkers: this.inputs["had-workers"].valueAsNumber || 0,
        batch: this.inputs.batch.checked,
      },
      targets: value("target")
        .split(",")
        .filter((target) => target.trim()),
      scales: value("scale"),
      queue: value("queue") === "" ? undefined : this.inputs.queue.valueAsNumber,
      timeout: value("timeout"),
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
