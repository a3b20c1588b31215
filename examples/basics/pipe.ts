// A bounded pipe
//
// The writer is faster than the reader. Once the pipe is full, it is held to the
// reader's pace. Raise the capacity, and the writer ends sooner, but the reader does not.
import { channel, now, param, sleep, task } from "hocket";

const pipe = channel<number>(param("capacity", 2, { min: 0, max: 8 }), "pipe");

task(function* writer() {
  for (let item = 1; item <= 6; item++) {
    yield* pipe.send(item);
    console.log(`wrote ${item} at ${now()} ms`);
  }
  yield* pipe.close();
});

task(function* reader() {
  for (;;) {
    const item = yield* pipe.recv();
    if (item === undefined) break;
    yield* sleep(10);
    console.log(`handled ${item} at ${now()} ms`);
  }
});
