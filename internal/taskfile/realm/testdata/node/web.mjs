const attempt = async (f) => { try { console.log(JSON.stringify(await f())); } catch (e) { console.log("throws", e.name); } };

const form = new FormData();
form.append("\ud800", "\udc00");
for (const f of [
  () => new Blob(["\ufeffa"]).text(), () => new File([Uint8Array.of(239, 187), Uint8Array.of(191, 98)], "f").text(), () => new Blob(["\ufeff"]).size,
  () => new Response("\ufeff\ud800").text(), () => [...form], () => new File([], "\ud800").name,
]) await attempt(f);

for (const response of [Response.redirect("http://a"), Response.redirect("http://a").clone(), Response.error(), new Response().clone(), new Response(null, Response.redirect("http://a"))]) {
  for (const change of ["set", "append", "delete"]) await attempt(() => response.headers[change]("location", "x"));
  await attempt(() => new Headers(response.headers).set("a", "b"));
}

const target = new EventTarget(), event = new Event("x", { cancelable: true });
const tell = (e) => console.log(e.eventPhase, e.composedPath().length, e.srcElement === target, e.returnValue, e.cancelBubble, e.isTrusted, `${e}`);
target.addEventListener("x", (e) => { tell(e); e.preventDefault(); e.stopPropagation(); tell(e); attempt(() => target.dispatchEvent(e)); });
tell(event), target.dispatchEvent(event), console.log(event.eventPhase, Event.NONE, Event.AT_TARGET, `${target}`, `${new CustomEvent("c")}`);
const controller = new AbortController();
controller.signal.onabort = tell, controller.abort();

const strategies = [new CountQueuingStrategy({ highWaterMark: 3 }), new ByteLengthQueuingStrategy({ highWaterMark: 10 }), { highWaterMark: 5, size: (c) => c.length / 2 }];
for (const strategy of strategies) {
  const sizes = [];
  const reader = new ReadableStream({ pull(c) { sizes.push(c.desiredSize); c.enqueue(new Uint8Array(4)); } }, strategy).getReader();
  await new Promise((resolve) => setTimeout(resolve));
  await reader.read();
  await new Promise((resolve) => setTimeout(resolve));
  const writer = new WritableStream({}, strategy).getWriter(), written = writer.write(new Uint8Array(4));
  sizes.push(writer.desiredSize), await written, sizes.push(writer.desiredSize);
  console.log(strategy.highWaterMark, sizes);
}
new ReadableStream({ start(c) { c.close(); console.log(c.desiredSize); } });
new ReadableStream({ start(c) { c.error(1); console.log(c.desiredSize); } });
await attempt(() => new ReadableStream({}, { highWaterMark: -1 }));
await attempt(() => new ReadableStream({ start: (c) => c.enqueue(1) }, { size: () => NaN }));
