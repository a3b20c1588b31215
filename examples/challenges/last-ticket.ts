// The last ticket
//
// One ticket is left, and two people want it. Pick the turns so that it is
// sold twice. Then change buy() so that no order can do that.
import { invariant, shared, task } from "hocket";

export const tickets = shared(1, "tickets");

/** Gives whether the caller got a ticket. */
export function* buy() {
  if ((yield* tickets.get()) > 0) {
    yield* tickets.update((left) => left - 1);
    return true;
  }
  return false;
}

let sold = 0;
function* visit(name: string) {
  if (yield* buy()) {
    sold++;
    console.log(name, "got a ticket");
  }
}

task(() => visit("early bird"), { name: "early bird" });
task(function* latecomer() {
  yield; // find the wallet
  yield* visit("latecomer");
});
invariant(() => sold <= 1, "a ticket was sold twice");
