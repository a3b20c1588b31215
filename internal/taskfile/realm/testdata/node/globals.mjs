const attempt = (f) => { try { console.log(f()); } catch (e) { console.log("throws", e.name); } };
const decoder = new TextDecoder(), euro = new TextEncoder().encode("\ufeffa€😀\ud800");
console.log([...euro].join(), [...euro].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })), decoder.decode());
for (const [label, options, bytes] of [["utf8", {}, [0xe2, 0x82, 65, 0xc0]], ["utf-8", { fatal: true }, [0xff]], ["utf-8", { fatal: true }, [0xef, 0xbf, 0xbd]],
  ["utf-8", { ignoreBOM: true }, [0xef, 0xbb, 0xbf]], ["utf-16le", {}, [0xff, 0xfe, 65, 0, 0x3d, 0xd8, 0, 0xde]], ["latin1", {}, [0xe9]], ["nonsense", {}, []]]) {
  attempt(() => escape(new TextDecoder(label, options).decode(new Uint8Array(bytes))));
}
console.log(new TextEncoder().encodeInto("a€b", new Uint8Array(3)), btoa("é\0x"), escape(atob(" 6Q B4 ")), atob("YQ"));
for (const f of [() => btoa("€"), () => atob("a"), () => atob("!!!!"), () => structuredClone(() => {}), () => structuredClone({ a: Symbol() }),
  () => structuredClone(new Proxy({}, {})), () => crypto.getRandomValues(new Float32Array(1)), () => crypto.getRandomValues(new Uint8Array(65537)), () => new AbortSignal()]) attempt(f);

class Row { id = 1; }
const data = { row: new Row(), map: new Map([[{ k: 1 }, new Set([1n])]]), at: new Date(5), re: /a/gi, list: [1, , 3], view: new Int16Array([1, 2, 3]).subarray(1) };
data.self = data;
const copy = structuredClone(data), error = structuredClone(new RangeError("r", { cause: { a: 1 } }));
console.log(copy, copy.self === copy, copy.view.buffer === data.view.buffer, error instanceof RangeError, error.message, error.cause);
console.log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), crypto.randomUUID() === crypto.randomUUID());

const target = new EventTarget(), controller = new AbortController(), any = AbortSignal.any([controller.signal]), later = () => console.log("removed");
target.addEventListener("x", (e) => (console.log("once", e.type, e.target === target), target.removeEventListener("x", later)), { once: true });
target.addEventListener("x", later);
target.addEventListener("x", { handleEvent: (e) => (console.log(e.detail), e.preventDefault()) }, { signal: controller.signal });
console.log(target.dispatchEvent(new CustomEvent("x", { detail: 7, cancelable: true })));
controller.signal.onabort = (e) => console.log(e.type);
any.addEventListener("abort", () => console.log(any.reason.name, any.reason.code, any.reason.message, any.reason instanceof Error));
controller.abort(), controller.abort("again"), console.log(target.dispatchEvent(new Event("x")), AbortSignal.abort(null).aborted);
attempt(() => any.throwIfAborted());

const plain = {}, kept = globalThis.setTimeout;
Error.captureStackTrace(plain);
globalThis.setTimeout = 1, globalThis.mine = 2;
console.log(typeof plain.stack, setTimeout, mine, global === globalThis, typeof window, "URL" in globalThis, new WeakRef(plain).deref() === plain);
globalThis.setTimeout = kept;
console.log(typeof Symbol.dispose, typeof Symbol.asyncDispose);
process.stdout.write("no "), process.stdout.write(Uint8Array.of(98, 114, 101, 97, 107, 10));
