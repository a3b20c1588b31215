import type { Param, ParamValue } from "../api.ts";
import { h } from "../dom.ts";

export interface Control {
  element: HTMLElement;
  show(value: ParamValue): void;
}

/** Between a range input's positions and a parameter's values. */
interface Scale {
  attributes: { min: number; max: number; step: number };
  valueAt(position: number): number;
  positionOf(value: number): number;
}

const positionsPerDecade = 10;

/** Without declared bounds the scale is a guess. One that spans a factor of 1,000 is logarithmic. */
function scaleOf(param: Param, initial: number): Scale {
  const min = param.min ?? Math.min(0, initial * 4);
  const max = param.max ?? Math.max(min + (Number.isInteger(initial) ? 10 : 1), initial * 4);
  const whole = [initial, min, max].every(Number.isInteger);
  if (min <= 0 || max / min < 1000 || param.step) {
    const step = param.step ?? (whole ? 1 : 10 ** (Math.floor(Math.log10(max - min || 1)) - 2));
    return { attributes: { min, max, step }, valueAt: Number, positionOf: Number };
  }
  const positionOf = (value: number) => Math.log10(value / min) * positionsPerDecade;
  const valueAt = (position: number) => {
    const round = Number((min * 10 ** (position / positionsPerDecade)).toPrecision(2));
    return Math.max(min, Math.min(max, whole ? Math.round(round) : round));
  };
  return { attributes: { min: 0, max: Math.ceil(positionOf(max)), step: 1 }, valueAt, positionOf };
}

/** A slider, and a field for any value that the slider does not reach. */
export function slider(param: Param, initial: number, change: (value: number) => void): Control {
  const { name, min, max } = param;
  const { attributes, valueAt, positionOf } = scaleOf(param, initial);
  const range = h("input", { type: "range", ...attributes, "aria-label": name });
  const field = h("input", { type: "number", min, max, step: "any", "aria-label": `Value of ${name}` });
  /** What is being typed is not overwritten by a run that ends meanwhile. */
  let typing = false;
  const show = (value: ParamValue) => {
    // Neighbouring positions may round to one value; the thumb then stays where it was put.
    if (valueAt(range.valueAsNumber) !== value) range.value = String(positionOf(Number(value)));
    range.ariaValueText = String(value);
    if (!typing) field.value = String(value);
  };
  range.addEventListener("input", () => {
    show(valueAt(range.valueAsNumber));
    change(field.valueAsNumber);
  });
  for (const type of ["input", "change", "blur"]) {
    field.addEventListener(type, () => {
      typing = type === "input";
    });
  }
  field.addEventListener("change", () => field.value && field.reportValidity() && change(field.valueAsNumber));
  return { element: h("div", { class: "param" }, h("span", { title: name }, name), range, field), show };
}
