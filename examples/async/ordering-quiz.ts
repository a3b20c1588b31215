// In what order does it print?
//
// Guess first, then step through the microtasks under "Event loop". The catch
// is `handed`: returning a promise takes one microtask more than awaiting it.
// Turn `fixed` on to await it, and the numbers come in order.
import { param } from "hocket";

const fixed = param("fixed", false);

async function handed() {
  const promise = Promise.resolve("4 handed");
  return fixed ? await promise : promise;
}

setTimeout(() => {
  console.log("6 timer");
  Promise.resolve().then(() => console.log("8 promise"));
  process.nextTick(() => console.log("7 tick"));
}, 0);

handed().then((text) => console.log(text));
queueMicrotask(() => console.log("2 microtask"));
Promise.resolve()
  .then(() => console.log("3 then"))
  .then(() => console.log("5 second then"));
console.log("1 top level");
