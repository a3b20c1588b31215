// Half-sync/half-reactor: 8 workers and a queue of 10,000
//
// One asynchronous loop only watches sockets and queues requests; eight synchronous
// workers handle them, and can do 400 a second. A burst of five times that loses nothing,
// but the queue turns it into seconds of waiting. Try a queue of 100.
import { arrivals, channel, now, param, pool, random, sleep, task } from "hocket";

const workers = param("workers", 8, { min: 1, max: 64 });
const queue = param("queue", 10_000, { min: 0, max: 10_000 });

const ready = channel<number>(Infinity, "epoll");
const handlers = pool({ workers, queue, onFull: "reject", name: "worker" });
let slowest = 0;

function* handle(arrived: number) {
  yield* sleep(random.exp(20)); // read, process, write
  slowest = Math.max(slowest, now() - arrived);
}

task(function* clients() {
  const client = () => ready.send(now());
  yield* arrivals({ perSecond: 200, count: 200 }, client);
  yield* arrivals({ perSecond: 2000, count: 1000 }, client); // the burst
  yield* arrivals({ perSecond: 200, count: 900 }, client);
  yield* ready.close();
});

task(function* loop() {
  while (true) {
    const arrived = yield* ready.recv();
    if (arrived === undefined) break;
    try {
      yield* handlers.submit(handle(arrived));
    } catch {
      // The queue is full: answer 503. The loop must never block.
    }
  }
  yield* handlers.drain();
  const { completed, rejected, peakQueued } = handlers.stats();
  console.log(`${completed} served, ${rejected} refused`);
  console.log(`at most ${peakQueued} queued`);
  console.log(`the slowest took ${Math.round(slowest)} ms`);
});
