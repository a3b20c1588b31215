// The last ticket
//
// One ticket is left, and two people want it. Pick the turns so that it is
// sold twice. Then change the code so that no order can do that.
import { invariant, shared, task } from "hocket";

const tickets = shared(1, "tickets");
let sold = 0;

function* buy(name: string) {
  if ((yield* tickets.get()) > 0) {
    yield* tickets.update((left) => left - 1);
    sold++;
    console.log(name, "got a ticket");
  }
}

task(() => buy("early bird"), { name: "early bird" });
task(function* latecomer() {
  yield; // find the wallet
  yield* buy("latecomer");
});
invariant(() => sold <= 1, "a ticket was sold twice");
