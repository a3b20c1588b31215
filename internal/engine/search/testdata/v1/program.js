// Every compound operation, so that the tokens beside this file hold the turns that each takes.
import {
  all, channel, condition, join, kill, mutex, outcome, param, pool, race, random, resources, select, semaphore, shared, sleep,
  spawn, task, timeout, until, work,
} from "hocket";

const log = [param("word", "default"), random() < 0.5];
const m = mutex(), c = condition(m), s = semaphore(1), ch = channel(), cell = shared(0), workers = pool({ workers: 1, attempts: 2 });
const leases = resources(["only"]);

task(function* () {
  yield* m.with(function* () { while (cell.peek() === 0) yield* c.wait(); });
  log.push(yield* race([cell.get(), s.with(cell.update((n) => n + 1))]));
  log.push((yield* select([ch.recv(), sleep(1)])).index);
  try { yield* timeout(1, sleep(1)); log.push("in time"); } catch { log.push("late"); }
  log.push(yield* workers.map([1, 2], (n) => leases.with(function* () { yield* work(n); return cell.peek(); })));
  yield* workers.drain();
});
task(function* () {
  yield* all([cell.set(1), until(() => cell.peek() > 0)]);
  yield* m.with(c.notifyAll());
  const sender = yield* spawn(function* () { yield* sleep(1); yield* ch.send(1); });
  yield* sleep(2);
  yield* kill(sender);
  try { yield* join(sender); } catch (error) { log.push(error.name); }
  yield* join(yield* workers.submit(function* () { yield* cell.set(9); }));
});
outcome(() => log);
