// The five I/O models, side by side
//
// Each program wants data that arrives after 40 ms and takes 10 ms to copy out of the
// kernel. They differ in who waits, and who copies. The first four all do the copy
// themselves, so only the last is truly asynchronous.
import { channel, config, now, param, select, sleep, spawn, task, work } from "hocket";

const arrival = param("arrival", 40, { min: 0, max: 100 });
const copyTime = param("copy", 10, { min: 1, max: 30 });
config({ cores: 6 });

function report(model: string, calls: number, other: number) {
  const cost = `system calls: ${calls}, other work done: ${other} ms`;
  console.log(`${model}: data at ${now()} ms, ${cost}`);
}

/** Gives a channel that closes when the data has reached the kernel. */
function* socket(ms: number) {
  const readable = channel(0, "socket");
  const network = function* () {
    yield* sleep(ms);
    yield* readable.close();
  };
  yield* spawn(network, { name: "network", daemon: true });
  return readable;
}

/** Does other work until the kernel gives notice, and says how much. */
function* workUntil(noticed: () => boolean) {
  const start = now();
  while (!noticed()) yield* work(5);
  return now() - start;
}

// read() returns when the data has come and been copied.
task(function* blocking() {
  yield* (yield* socket(arrival)).recv();
  yield* work(copyTime);
  report("blocking", 1, 0);
});

// read() fails at once until there is data, so the program keeps asking.
task(function* polling() {
  let calls = 1;
  for (; now() < arrival; calls++) yield* work(3);
  yield* work(copyTime);
  report("non-blocking", calls, 0);
});

// epoll_wait() blocks too, but on many sockets at once. Then read() copies.
task(function* multiplexing() {
  const sockets = [yield* socket(arrival), yield* socket(1000)];
  yield* select(sockets.map((one) => one.recv()));
  yield* work(copyTime);
  report("multiplexing", 2, 0);
});

// SIGIO says that read() can begin.
task(function* signalDriven() {
  let signalled = false;
  yield* spawn(function* signal() {
    yield* sleep(arrival);
    signalled = true;
  });
  const other = yield* workUntil(() => signalled);
  yield* work(copyTime);
  report("signal-driven", 2, other);
});

// aio_read() or io_uring: the notice says that the copy is already over.
task(function* asynchronous() {
  let complete = false;
  yield* spawn(function* kernel() {
    yield* sleep(arrival);
    yield* work(copyTime);
    complete = true;
  });
  report("asynchronous", 1, yield* workUntil(() => complete));
});
