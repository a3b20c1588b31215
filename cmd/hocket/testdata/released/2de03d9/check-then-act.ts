// Check, then act
//
// Each withdrawal checks the balance first, and this run is fine. But the
// check can be stale by the time of the act. Press "Find bugs" to see the
// order that overdraws, then turn `locked` on and search again.
import { invariant, mutex, param, shared, task } from "hocket";

const locked = param("locked", false);
const balance = shared(100, "balance");
const account = mutex("account");

function* withdraw(amount: number) {
  if ((yield* balance.get()) < amount) {
    console.log("refused", amount);
    return;
  }
  yield* balance.update((left) => left - amount);
  console.log("paid", amount);
}

function* customer(amount: number, errands: number) {
  for (let i = 0; i < errands; i++) yield;
  yield* locked ? account.with(withdraw(amount)) : withdraw(amount);
}

task(() => customer(80, 0), { name: "shop" });
task(() => customer(50, 2), { name: "cash machine" });
invariant(() => balance.peek() >= 0, "the account is overdrawn");
