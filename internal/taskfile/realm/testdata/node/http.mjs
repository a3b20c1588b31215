const attempt = async (f) => { try { console.log(await f()); } catch (e) { console.log("throws", e.name); } };
const h = new Headers([["B", " 1 "], ["a", "b"], ["b", "2"], ["Set-Cookie", "x"], ["set-cookie", "y"], ["cookie", "c"], ["cookie", "d"]]);
console.log([...h], h.get("B"), h.get("none"), h.has("2"), h.getSetCookie());
h.set("b", 3), h.delete("A"), h.forEach((value, name) => console.log(name, value));
for (const f of [
  () => new Headers({ "a b": 1 }), () => h.set("a", "x\ny"), () => h.set("a", "€"), () => new Headers([["a"]]),
  () => new Request("/x"), () => new Request("http://a", { body: "x" }), () => new Request("http://u:p@a"), () => new Request("http://a", { method: "a b" }),
  () => new Response("x", { status: 204 }), () => new Response("", { status: 99 }), () => Response.json(undefined), () => Response.redirect("http://a", 200),
  () => new Response("{").json(), () => new Response("x").formData(),
  () => new Response("--b\r\ncontent-disposition: form-data; name=a\r\n\r\ncut", { headers: { "content-type": "multipart/form-data; boundary=b" } }).formData(),
]) await attempt(f);

for (const body of [undefined, "é", new Uint8Array([239, 187, 191, 65, 255]).subarray(0), new URLSearchParams({ a: "b c" }), new Blob(["x", new Uint8Array([33])], { type: "A/b" }), { toString: () => "o" }]) {
  const r = new Response(body), copy = r.clone();
  console.log(r.headers.get("content-type"), r.bodyUsed, await r.text(), r.bodyUsed, [...new Uint8Array(await copy.arrayBuffer())]);
  await attempt(() => r.text());
}
const first = new Request("HTTP://a/b c", { method: "post", body: "1", headers: { x: "y" }, redirect: "manual" }), second = new Request(first, { method: "put" });
console.log(first.method, first.url, first.bodyUsed, second.method, second.redirect, second.mode, second.signal.aborted, [...second.headers], await second.json());
const json = Response.json({ a: 1 }, { status: 201, statusText: "Made" }), again = new Response(json.body, json);
console.log(again.status, again.ok, again.statusText, [...again.headers], await again.json(), Response.redirect("http://a").headers.get("location"), Response.error().type);

const form = new FormData();
form.append("name", "Ann Smith é"), form.append('q"', new File([new Uint8Array([0, 255, 13, 10])], "a.bin", { type: "x/y" })), form.append("b", new Blob(["b"]));
for (const [name, value] of await new Request("http://a", { method: "POST", body: form }).formData()) {
  console.log(name, typeof value === "string" ? value : [value.name, value.type, value.size, [...new Uint8Array(await value.slice(1).arrayBuffer())].join()]);
}
console.log([...(await new Response(new URLSearchParams("a=1+2&a=%C3%A9")).formData())]);

const bytes = (text) => new TextEncoder().encode(text);
let n = 0;
const counted = new ReadableStream({ pull: (c) => (n < 3 ? c.enqueue(bytes(`${n++}é`)) : c.close()) });
const upper = new TransformStream({ transform: (chunk, c) => c.enqueue(chunk.toUpperCase()), flush: (c) => c.enqueue("!") });
const streamed = new Response(counted.pipeThrough(new TextDecoderStream()).pipeThrough(upper).pipeThrough(new TextEncoderStream()));
console.log(await streamed.clone().text(), await streamed.text());
const read = new Response("abc");
for await (const chunk of read.body) console.log(chunk, read.bodyUsed);
await attempt(() => read.text());
const { readable, writable } = new TransformStream(), writer = writable.getWriter(), text = new Response(readable).text();
await writer.write(bytes("a")), await writer.write(bytes("b")), await writer.close(), console.log(await text);
await attempt(() => writer.closed);
await attempt(() => new Response(new ReadableStream({ pull() { throw new RangeError(); } })).text());
for await (const chunk of new ReadableStream({ pull: (c) => c.enqueue(1), cancel: () => console.log("cancelled") })) if (chunk) break;
await attempt(() => new Blob(["x"]).stream().pipeTo(new WritableStream({ write() { throw new EvalError(); } })));
