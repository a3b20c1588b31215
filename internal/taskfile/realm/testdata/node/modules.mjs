import assert, { AssertionError, strict } from "node:assert";
import EventEmitter, { on, once } from "node:events";
import { setImmediate, setInterval, setTimeout } from "node:timers/promises";
import util, { format, promisify } from "node:util";

const verdict = (f) => { try { return f(), "."; } catch (e) { return e instanceof AssertionError ? "x" : e.name; } };
const cycle = () => { const a = { list: [] }; a.list.push(a); return a; }, key = Symbol();
class Point { x = 1; }
const values = () => [0, -0, "0", NaN, null, undefined, {}, [], [0], ["0"], [,], [undefined], { x: 1 }, new Point(), Object.create(null), { [key]: 1 }, { x: undefined },
  new Date(0), new Date(1), /a/, /a/g, new Error("a"), new TypeError("a"), new Error("b"), new Map([[{}, 1]]), new Map([[{}, 2]]), new Map([["a", [1]]]),
  new Set([[1], [2]]), new Set([[2], [1]]), new Set([[1], [1]]), Uint8Array.of(1), Int8Array.of(1), Uint8Array.of(1).buffer, Uint8Array.of(2).buffer,
  Object(1), Object(2), cycle(), new URL("http://a"), new URL("http://b")];
for (const check of ["deepEqual", "deepStrictEqual", "strictEqual"]) {
  for (const a of values()) console.log(values().map((b) => verdict(() => assert[check](a, b))).join(""));
}
const thrower = () => { throw Object.assign(new RangeError("too far"), { code: 7 }); };
console.log([RangeError, TypeError, /far/, /near/, { code: 7, message: /too/ }, { code: "7" }, (e) => e.code === 7, () => 1, "why"].map((e) => verdict(() => assert.throws(thrower, e))).join());
console.log([() => assert(0), () => strict(1), () => strict.equal(1, "1"), () => assert.equal(1, "1"), () => assert.throws(() => {}), () => assert.doesNotThrow(thrower),
  () => assert.doesNotThrow(thrower, TypeError), () => assert.match("a", /b/), () => assert.doesNotMatch(1, /b/), () => assert.ifError(0), () => assert.fail(), () => assert.equal(1),
  () => assert.ok(false, new EvalError()), () => strict.notDeepEqual([1], [1])].map(verdict).join());
try { strict.equal(1, 2, "mine"); } catch (e) { console.log(e.name, e.code, e.message.split("\n")[0], e.actual, e.expected, e.operator, e.generatedMessage); }
for (const promise of [assert.rejects(async () => thrower(), RangeError), assert.rejects(Promise.resolve()), assert.doesNotReject(async () => thrower())].map((p) => p.catch((e) => e.message))) console.log(await promise);

function Old() { EventEmitter.call(this); }
util.inherits(Old, EventEmitter);
const e = new Old(), say = (...words) => console.log(...words);
e.on("newListener", (name) => say("new", name)).on("removeListener", (name) => say("removed", name));
e.once("a", say).prependListener("a", function () { say("first", this === e); }).on("b", say);
say(e.listenerCount("a"), e.listeners("a")[1] === say, e.emit("a", 1, 2), e.emit("c"), e.eventNames(), verdict(() => e.emit("error", 1)), verdict(() => e.on("a")));
e.removeAllListeners();
once(e, "x").then((args) => say("once", args)), e.emit("x", 1), Promise.resolve().then(() => say(1)).then(() => say(2)).then(() => say(3)).then(() => say(4));
await setImmediate();
once(e, "x").catch((error) => say(error)), e.emit("error", "bad");
const stop = new AbortController(), heard = on(e, "y", { signal: stop.signal });
e.emit("y", 1), e.emit("y", 2), stop.abort();
try { for await (const args of heard) say(args); } catch (error) { say(error.name, error.code, e.eventNames()); }

let ticks = 0;
for await (const value of setInterval(2, "tick")) if (say(value), ++ticks === 2) break;
say(await setTimeout(1, "v"), await setTimeout(900, 0, { signal: AbortSignal.timeout(1) }).catch((error) => error.cause.name));
say(await promisify((a, done) => done(null, a + 1))(1), await promisify(globalThis.setTimeout)(1, "slept"), format("%s=%d", "a", "2"), util.types.isPromise(once(e, "z")));
util.callbackify(async (x) => x)(5, say);
