import type { Param } from "../api.ts";
import { fill, h } from "../dom.ts";

const mostSuggested = 12;

/** What POST /api/sweep takes beside the program. */
export interface SweepSettings {
  axes: { name: string; values: string }[];
  seeds: number;
  targets: string[];
}

/** The fields of a sweep. A parameter whose field is empty keeps the value of its slider. */
export class SweepForm {
  private readonly axes = h("span", { class: "axes" });
  private readonly seeds = h("input", { type: "number", min: 1, max: 1000, value: 5, required: true });
  private readonly target = textField({ class: "target", placeholder: "response.p99<200" });
  private inputs = new Map<string, HTMLInputElement>();
  private suggested = "";
  readonly fields = [this.axes, labelled("Seeds", this.seeds), labelled("Target", this.target)];

  /** Fills in the sweep that the file's comments describe, or else one over its likeliest parameter. */
  suggest(declared: Param[], source: string): void {
    const command = /hocket sweep ((?:.*\\\n)*.*)/.exec(source)?.[1] ?? "";
    const key = JSON.stringify([command, declared.map(({ name }) => name)]);
    if (key !== this.suggested) {
      this.suggested = key;
      const written = new Map([...command.matchAll(/--param (\S+?)=(\S+)/g)].map(([, name, text]) => [name, text]));
      const likeliest = declared.find(({ name }) => /worker/i.test(name)) ?? declared[0];
      if (written.size === 0 && likeliest) written.set(likeliest.name, valuesOf(likeliest));
      this.inputs = new Map(declared.map(({ name }) => [name, textField({ value: written.get(name) })]));
      this.target.value = [...command.matchAll(/--target '(.*?)'/g)].map(([, text]) => text).join(", ");
      this.seeds.value = /--seeds (\d+)/.exec(command)?.[1] ?? this.seeds.defaultValue;
      fill(this.axes, ...[...this.inputs].map(([name, input]) => labelled(name, input)));
    }
    for (const { name, value } of declared) this.inputs.get(name)?.setAttribute("placeholder", String(value));
  }

  read(): SweepSettings {
    return {
      axes: [...this.inputs].map(([name, { value }]) => ({ name, values: value.trim() })).filter((a) => a.values),
      seeds: this.seeds.valueAsNumber,
      targets: this.target.value.split(",").filter((text) => text.trim()),
    };
  }
}

function textField(attributes: Record<string, unknown>): HTMLInputElement {
  return h("input", { type: "text", spellcheck: "false", autocapitalize: "off", ...attributes });
}

function labelled(label: string, input: HTMLElement): HTMLElement {
  return h("label", { class: "field" }, label, input);
}

function valuesOf({ default: usual, min, max, choices }: Param): string {
  if (choices) return choices.join(",");
  if (typeof usual !== "number") return typeof usual === "boolean" ? "false,true" : usual;
  const whole = Number.isInteger(usual) && Number.isInteger(min ?? 0);
  const [low, high] = [min ?? Math.min(usual, whole ? 1 : usual / 2), max ?? Math.max(usual, 2 * usual, 1)];
  const rough = (high - low) / mostSuggested;
  const step = whole ? Math.max(1, Math.round(rough)) : Number(rough.toPrecision(1)) || 1;
  return step === 1 ? `${low}..${high}` : `${low}..${high}:${step}`;
}
