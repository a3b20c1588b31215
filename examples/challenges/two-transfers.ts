// Two transfers
//
// A transfer locks both accounts, so no money is ever lost. Bring the bank
// to a halt instead. Then mend it, and keep a lock for each account.
import { invariant, type Mutex, mutex, task } from "hocket";

export type Account = { id: number; money: number; lock: Mutex };

export function* transfer(from: Account, to: Account, amount: number) {
  yield* from.lock.lock();
  yield* to.lock.lock();
  from.money -= amount;
  to.money += amount;
  yield* to.lock.unlock();
  yield* from.lock.unlock();
}

const savings = { id: 1, money: 100, lock: mutex("savings") };
const current = { id: 2, money: 100, lock: mutex("current") };

task(() => transfer(savings, current, 30), { name: "top-up" });
task(function* saver() {
  yield; // log in
  yield* transfer(current, savings, 10);
});
invariant(() => savings.money + current.money === 200, "money was lost");
