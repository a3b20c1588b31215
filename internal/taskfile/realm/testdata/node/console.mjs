import { format, inspect } from "node:util";

const range = (n, f = (i) => i) => Array.from({ length: n }, (_, i) => f(i));
class Point { x = 1; y = 2; }
class Point3 extends Point { static origin = 0; }
class Tagged { get [Symbol.toStringTag]() { return "FakeArray"; } }
class Stack extends Array {}
const loop = { name: "loop", list: [] };
loop.list.push(loop, { loop });
const rejected = Promise.reject(3);
rejected.catch(() => {});
for (const value of [
  -0, 1n, Symbol("s"), ["it's", `"it's"`, "`'\"", "a\nb\t\x01\x7f\\é😀"], { "a-b": 1, $: 2, 3: 3, [Symbol("k")]: 4 }, [], {}, [[]], [, 1, , , undefined], Array(1e9),
  Object.assign([1], { extra: true }), "ab".match(/(?<x>b)/), new Point(), Point, Point3, new Tagged(), { [Symbol.toStringTag]: "Array" }, Stack.of(1, 2), Object.create(null),
  Object.assign(Object.create(null), { a: 1 }), function named() {}, [() => {}, async function a() {}, function* g() {}, class {}], Object.assign(function f() {}, { p: 1 }),
  new Map([[{ k: 1 }, [1]], ["b", new Set(["x"])]]), new Map(), new Set(), new WeakMap(), new WeakSet(), [new Date(0), new Date(NaN), /a/g, Object(1), Object("s"), Object(true), Object(1n)],
  [Promise.resolve({ a: 1 }), new Promise(() => {}), rejected], (function* () {})(), new Uint8Array(3), new Float64Array([0.5, -0]), new BigInt64Array(1), new ArrayBuffer(3),
  { get a() { throw 1; }, set b(_) {}, get c() {}, set c(_) {} }, new Proxy({ a: 1 }, { get() { return undefined; } }), loop, { [inspect.custom]: () => "custom" }, [{ [inspect.custom]: () => ({ a: 1 }) }],
  range(7), range(26), range(120, (i) => i * i), range(30, (i) => "x".repeat(i % 7)), range(8, (i) => ({ i })), range(9, (i) => "word ".repeat(i)), range(12, (i) => "日本".repeat(i % 3)),
  { list: range(40), text: "a line of some length\n".repeat(5) }, new Set(range(30)), new Uint8Array(200), range(3, (i) => range(10, (j) => i * j * 11)),
  ...range(8, (i) => ({ key: "x".repeat(58 + i) })), ...range(8, (i) => [{ a: "x".repeat(50 + i), b: 1 }]),
]) console.log(value);
console.log(inspect({ a: { b: { c: { d: 1 } } }, e: [[[[]]]], f: [[new Point(), [1]]] }), inspect({ a: { b: { c: { d: 1 } } } }, { depth: null }));
console.log(inspect({ b: range(5), a: "abcdef" }, { sorted: true, maxArrayLength: 2, maxStringLength: 3 }), inspect("s"));
for (const directive of "sdifO") {
  console.log(["1.5x", " 2 ", -0, 3n, null, undefined, true, Symbol("s"), { toString: () => "4" }, [5], new Date(6)].map((v) => format(`%${directive}`, v)).join("|"));
}
console.log("%j %c%% %x %s", { a: [1] }, "color: red", "s", "rest", 1), console.log("100%"), console.log("%%"), console.log("%s"), console.log(), console.log("%s %s", 1);

console.group("outer"), console.log("a\nb", { c: 1 }), console.group(), console.count(), console.count(), console.count("x"), console.groupEnd(), console.groupEnd(), console.groupEnd();
console.countReset(), console.count(), console.assert(true), console.dir({ a: { b: {} , c: { d: 1 } } }, { depth: 0 });
const { log } = console;
console.log = (...words) => log("patched", ...words), console.log(1), console.log = log;
for (const data of [[{ a: 1, b: "x" }, { a: [1, 2], c: { d: 1 } }], { one: [1, 2], two: "plain" }, new Map([["k", 1]]), new Set(["日本"]), [], "text"]) console.table(data);
console.table([{ a: 1, b: 2 }], ["b"]);
