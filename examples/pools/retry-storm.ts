// A retry storm
//
// A server at 70% load stalls for one second. Its clients give up after 200 ms and ask
// again, while it still works through requests that nobody waits for. With retries it
// never recovers. Set attempts to 1, or turn on shedding, which drops stale requests.
import { arrivals, join, now, type Operation, param, pool, random, sleep, spawn, task, timeout } from "hocket";

const attempts = param("attempts", 3, { min: 1, max: 5 });
const backoff = param("backoff", 0, { min: 0, max: 2000 });
const shedding = param("shedding", false);

const queueTimeout = shedding ? 100 : undefined;
const server = pool({ workers: 4, queueTimeout, name: "server" });
const clients = pool({ workers: 999, attempts, backoff, name: "client" });
const seconds: { asked: number; answered: number }[] = [];

// It stalls from second 2 to second 3.
function* serve() {
  if (now() > 2000 && now() < 3000) yield* sleep(3000 - now());
  yield* sleep(random.exp(40));
}

// Nothing tells the server that a client has left: the request stays.
function* ask() {
  const request = yield* server.submit(serve);
  const answer = yield* spawn(() => succeeds(join(request)));
  if (!(yield* timeout(200, join(answer)))) throw new Error("dropped");
}

function* succeeds(step: Operation<unknown>) {
  try {
    yield* step;
    return true;
  } catch {
    return false;
  }
}

function* user() {
  const second = Math.floor(now() / 1000);
  const tally = seconds[second] ?? { asked: 0, answered: 0 };
  seconds[second] = tally;
  tally.asked++;
  const attempt = yield* clients.submit(ask);
  if (yield* succeeds(join(attempt))) tally.answered++;
}

task(function* main() {
  yield* arrivals({ perSecond: 70, count: 650 }, user);
  yield* clients.drain();
  seconds.forEach(({ asked, answered }, second) => {
    console.log(`second ${second}: ${answered} of ${asked} answered`);
  });
  console.log(`the server was asked ${server.stats().submitted} times`);
});
