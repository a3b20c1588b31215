// Readers and writers
//
// Readers may share the book; a writer needs it alone. Switch the timeline to
// time: as long as readers overlap, the writer starves. With `turnstile`,
// a waiting writer holds new readers back.
import { invariant, mutex, now, param, semaphore, sleep, task } from "hocket";

const fair = param("turnstile", false);
const book = semaphore(1, "book");
const counter = mutex("counter");
const turnstile = mutex("turnstile");
let readers = 0;
let reading = 0;
let writing = false;

function* reader(arrives: number) {
  yield* sleep(arrives);
  if (fair) yield* turnstile.with(function* () {});
  yield* counter.with(function* () {
    if (++readers === 1) yield* book.acquire(); // the first one in
  });
  reading++;
  yield* sleep(30);
  reading--;
  yield* counter.with(function* () {
    if (--readers === 0) yield* book.release(); // the last one out
  });
}

task(function* writer() {
  yield* sleep(10);
  yield* fair ? turnstile.with(book.acquire()) : book.acquire();
  console.log(`the writer came at 10 ms and got the book at ${now()} ms`);
  writing = true;
  yield* sleep(20);
  writing = false;
  yield* book.release();
});
for (let i = 0; i < 5; i++) {
  task(() => reader(20 * i), { name: `reader ${i + 1}` });
}
invariant(() => !(writing && reading > 0), "read while being written");
