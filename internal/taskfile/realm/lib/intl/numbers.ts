import { type Options, readOptions } from "./options";

const currencies: Record<string, string> = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", CAD: "CA$", AUD: "A$" };

const supported = {
  style: ["decimal", "percent", "currency"],
  currency: Object.keys(currencies),
  useGrouping: [true, false],
  notation: ["standard", "compact"],
  signDisplay: ["auto", "always", "exceptZero", "never"],
  minimumIntegerDigits: { from: 1, to: 21 },
  minimumFractionDigits: { from: 0, to: 20 },
  maximumFractionDigits: { from: 0, to: 20 },
  minimumSignificantDigits: { from: 1, to: 21 },
  maximumSignificantDigits: { from: 1, to: 21 },
};

/** The number 0.digits × 10 ** point. Rounding goes by these digits, so 1.005 is 1.01. */
interface Decimal {
  digits: string;
  point: number;
}

function decimalOf(value: number | bigint): Decimal {
  const text = typeof value === "bigint" ? `${value}` : value.toExponential();
  const [mantissa = "", exponent] = text.replace("-", value < 0 ? "" : "-").split("e");
  return { digits: mantissa.replace(".", ""), point: exponent ? Number(exponent) + 1 : mantissa.length };
}

/** Keeps so many digits, and takes a half away from zero. */
function round({ digits, point }: Decimal, kept: number): Decimal {
  if (kept >= digits.length) return { digits, point };
  const rounded = kept < 0 ? 0n : BigInt(digits.slice(0, kept)) + BigInt((digits[kept] as string) >= "5");
  return { digits: `${rounded}`, point: rounded === 0n ? 1 : point + `${rounded}`.length - kept };
}

export function numberFormat(locales: unknown, given?: Options): [(value: number | bigint) => string, Options] {
  const options = readOptions(locales, given, supported);
  const { style, currency, signDisplay } = options;
  const count = (name: string) => (options[name] === undefined ? undefined : Math.floor(Number(options[name])));
  if (style === "currency" && !currency) throw new TypeError("Currency code is required with currency style.");
  const compact = options.notation === "compact";
  const usual = style === "currency" && currency !== "JPY" && !compact ? 2 : 0;
  const [fewest, most] = [count("minimumFractionDigits"), count("maximumFractionDigits")];
  const [fewestInAll, mostInAll] = [count("minimumSignificantDigits"), count("maximumSignificantDigits")];
  const least = fewest ?? Math.min(usual, most ?? usual);
  const places = most ?? Math.max(least, style === "percent" || style === "currency" ? usual : 3);
  if (least > places || (fewestInAll ?? 1) > (mostInAll ?? 21)) throw new RangeError("A maximum is below its minimum");
  const significant = (fewestInAll ?? mostInAll) !== undefined;
  const kept = ({ point }: Decimal): number => {
    if (significant) return mostInAll ?? 21;
    return compact && (fewest ?? most) === undefined ? Math.max(point, 2) : point + places;
  };

  function digitsOf(value: number | bigint): string {
    const exact = decimalOf(value);
    if (style === "percent" && exact.digits !== "0") exact.point += 2;
    const scaled = (thousands: number) => {
      const part = { ...exact, point: exact.point - 3 * thousands };
      return round(part, kept(part));
    };
    let thousands = compact ? Math.min(Math.max(Math.floor((exact.point - 1) / 3), 0), 4) : 0;
    if (compact && thousands < 4 && scaled(thousands).point > 3) thousands++;
    const { digits, point } = scaled(thousands);
    const all = "0".repeat(Math.max(-point, 0)) + digits.padEnd(point, "0");
    const whole = all.slice(0, Math.max(point, 0)).padStart(count("minimumIntegerDigits") ?? 1, "0");
    const zeros = significant ? (fewestInAll ?? 1) - point : least;
    const fraction = all.slice(Math.max(point, 0)).replace(/0+$/, "").padEnd(zeros, "0");
    const grouped = options.useGrouping ?? (!compact || whole.length > 4);
    return (
      (grouped ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) +
      (fraction && `.${fraction}`) +
      ["", "K", "M", "B", "T"][thousands]
    );
  }

  const format = (value: number | bigint): string => {
    const finite = typeof value === "bigint" || Number.isFinite(value);
    const digits = finite ? digitsOf(value) : Number.isNaN(value) ? "NaN" : "∞";
    const plus = signDisplay === "always" || signDisplay === "exceptZero" ? "+" : "";
    const unsigned = signDisplay === "never" || (signDisplay === "exceptZero" && !/[1-9∞]/.test(digits));
    const sign = unsigned ? "" : value < 0 || Object.is(value, -0) ? "-" : plus;
    return (
      sign + (style === "currency" ? currencies[currency as string] : "") + digits + (style === "percent" ? "%" : "")
    );
  };
  return [format, options];
}
