const attempt = (f) => { try { console.log(f()); } catch (e) { console.log("throws", e.name); } };
let reads = 0;
const graph = Array.from({ length: 12 }, () => ({}));
for (const node of graph) node.all = [...graph];
const loop = { a: 1 };
loop.b = loop;
for (const f of [
  () => JSON.stringify({ get a() { return ++reads; }, b: { toJSON: (key) => JSON.stringify([key]) } }) + reads, () => JSON.stringify(graph), () => JSON.stringify(loop, ["b"]),
  () => JSON.stringify({ 1: 1, b: [{ b: 2, c: 3 }], n: Object(4), e: new Error("m") }, ["b", 1, "b", "n", "e", "message"], 1), () => JSON.stringify(undefined),
  () => JSON.stringify({ a: 1, b: { c: 2 } }, function (key, value) { return typeof value === "number" ? `${key}${Object.keys(this)}` : value; }),
  () => [1e15, 1000, 1e-5, 0, -1].map(Math.log10), () => [[1, [2, [3]]], , 4].flat(Infinity), () => Math.max.apply(null, { length: 2, 0: 1, 1: 2 }),
  () => ["".repeat, [].join, Array.from, Uint8Array, RegExp, Date, JSON.stringify].map((f) => f.name + f.length).join(), () => Uint8Array(1), () => String.prototype.repeat.call(null, 1),
  () => { class Bytes extends Uint8Array {} return [Bytes.from([1, 2]).subarray(1) instanceof Bytes, new Uint8Array(1).slice().constructor === Uint8Array, Object.getPrototypeOf(Int8Array) === Object.getPrototypeOf(Uint8Array)]; },
  () => { class Pattern extends RegExp {} const r = /a/g; return [new Pattern("a") instanceof Pattern, RegExp(r) === r, new RegExp(r), new RegExp(r, "i"), RegExp(), r.constructor === RegExp]; },
]) attempt(f);

for (const [pattern, text] of [[/(a)(?<n>b)?(c+)/d, "xacc"], [/(?<x>a|b)+\1[(]\k<x>/d, "abb(b"], [/(?<=(a+))b(?=(.))/d, "aab😀"], [/((😀)|b)*$/du, "b😀b"], [/()/d, ""]]) {
  const { indices } = pattern.exec(text);
  console.log(pattern, pattern.hasIndices, JSON.stringify(indices), { ...indices.groups });
}
console.log([..."a1b22".matchAll(/[a-z](\d+)/dg)].map((m) => m.indices[1]), "a1".replace(/(\d)/dg, "<$1>"), "a,b".split(/,/d), new RegExp(/a/d).flags, new RegExp(/[[a]]/v, "g").source);
for (const pattern of [/[\p{L}--[a-z]]/gv, /[\p{L}&&\p{ASCII}]+/gv, /[^[a-c][0-4]]/gv, /[a\q{abc|é1}]/gv, /[\w--\d--_]/giv, /[\-\&^.]/gv, /^.|[]/gv, /[😀-😎]/dgv]) {
  console.log(pattern, pattern.unicodeSets, "abcXé1_9-&.😀".match(pattern).join(" "));
}
for (const [source, flags] of [["a", "uv"], ["a", "dd"], ["[a", "v"]]) attempt(() => new RegExp(source, flags));

async function* numbers(fails) { yield 1; if (fails) throw new Error("failed"); }
for (const fails of [true, false]) {
  try { for await (const n of numbers(fails)) console.log(n); } catch (error) { console.log(error.message); }
}
