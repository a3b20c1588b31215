const numbers = [0, -0, 0.0004, -0.0004, 0.05, 0.5, 1.005, 2.5, -1234.5, 999.9996, 12345.678, 999999, 1.5e9, 1e16, 1e21, 1e-7, NaN, -Infinity, -12345678901234567890n];
for (const options of [
  undefined, { maximumFractionDigits: 0 }, { maximumFractionDigits: 2 }, { minimumFractionDigits: 4 }, { useGrouping: false, minimumIntegerDigits: 3 }, { maximumSignificantDigits: 2 },
  { minimumSignificantDigits: 3 }, { style: "percent" }, { style: "percent", minimumFractionDigits: 1 }, { style: "currency", currency: "USD" }, { style: "currency", currency: "JPY" },
  { style: "currency", currency: "EUR", maximumFractionDigits: 0 }, { notation: "compact" }, { notation: "compact", maximumFractionDigits: 1 }, { signDisplay: "always" }, { signDisplay: "exceptZero" },
]) console.log(numbers.map((n) => n.toLocaleString("en-US", options)).join(" "));
console.log(new Intl.NumberFormat().format(1e6), [1e3, null, [new Date(0)]].toLocaleString(), Uint16Array.of(1e3).toLocaleString(), Intl.DateTimeFormat().resolvedOptions().timeZone);

const dates = [new Date(Date.UTC(2024, 2, 5, 0, 7, 9, 45)), new Date(Date.UTC(1999, 11, 31, 13, 0, 0))], n = "numeric", two = "2-digit";
const days = [{}, { year: n, month: n, day: n }, { year: two, month: two, day: two }, { month: "long", day: n }, { month: "short", day: two, year: n }, { month: "long", year: n },
  { month: n, year: n }, { weekday: "long", year: n, month: "long", day: n }, { weekday: "short", month: "short", day: n }, { weekday: "short", month: n, day: n }];
const times = [{}, { hour: n, minute: two }, { hour: two, minute: two, second: two }, { hour: n, minute: n, hourCycle: "h23" }, { hour: n, minute: n, second: n, fractionalSecondDigits: 2, timeZoneName: "short" }];
const styles = [undefined, "full", "long", "medium", "short"];
for (const options of [...days.flatMap((day) => times.map((time) => ({ ...day, ...time }))), ...styles.flatMap((dateStyle) => styles.map((timeStyle) => ({ dateStyle, timeStyle }))),
  { weekday: "long" }, { month: "short" }, { year: n }, { day: two }, { hour: n }, { timeZone: "UTC", hourCycle: "h23" }]) {
  console.log(JSON.stringify(options), ...dates.map((date) => date.toLocaleString("en-US", options)), new Intl.DateTimeFormat("en", options).format(dates[0]));
}
console.log(dates[1].toLocaleDateString(), dates[1].toLocaleTimeString([], { hour12: false }), dates[1].toLocaleDateString("en", times[1]), dates[0].toLocaleTimeString("en", days[1]), new Date(NaN).toLocaleString());

const words = ["a10", "a2", "A2", "a02", "á2", "a0", "a", "b", "B", "_", "10", "9", "0", "1.10", "1.9", "é", "e", "Z", "a1b", "a-1", "a 1", "x12345678901"];
for (const options of [undefined, { numeric: true }, ...["base", "accent", "case"].map((sensitivity) => ({ sensitivity })), { numeric: true, sensitivity: "base" }]) {
  for (const a of words) console.log(words.map((b) => "<=>"[a.localeCompare(b, undefined, options) + 1]).join(""));
}
console.log(words.toSorted(new Intl.Collator("en", { numeric: true }).compare).join(), "É".toLocaleLowerCase("en-US"));
