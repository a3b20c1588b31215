// Leader election
//
// Two candidates ask a third node for its vote, and who gets it leads. The
// vote is a lease: when it runs out, the voter is free to give another. Every
// order passes until timers may be early: a leader that stalls goes on leading
// after its time. With `fenced`, the store refuses an old term.
import { assert, channel, config, param, sleep, task } from "hocket";

config({ timers: "early" });
const fenced = param("fenced", false);
const requests = channel<number>(2, "requests");
const votes = [channel<number>(1, "line A"), channel<number>(1, "line B")];
let newest = 0;

function store(term: number) {
  if (fenced && term < newest) return;
  assert(term >= newest, "an old leader overwrites what the new one stored");
  newest = term;
}

function* candidate(me: number) {
  yield* requests.send(me);
  store((yield* votes[me].recv()) ?? 0);
}

task(() => candidate(0), { name: "A" });
task(() => candidate(1), { name: "B" });
task(function* voter() {
  yield* votes[(yield* requests.recv()) ?? 0].send(1);
  yield* sleep(100); // the lease
  yield* votes[(yield* requests.recv()) ?? 0].send(2);
});
