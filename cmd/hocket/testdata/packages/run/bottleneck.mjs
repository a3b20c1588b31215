import Bottleneck from "bottleneck";

const limiter = new Bottleneck({ maxConcurrent: 1, minTime: 10 }), began = Date.now();
const square = limiter.wrap(async (n) => (console.log("run", n), n * n));
console.log(await Promise.all([1, 2, 3].map((n) => square(n))), Date.now() - began >= 15);
await limiter.schedule({ expiration: 5 }, () => new Promise(() => {})).catch((error) => console.log(error.message));
