import { assert, choose, invariant, mutex } from "hocket";
import * as fix from "../two-transfers.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "transfer");
const accounts = ["savings", "current", "pension"].map((name, i) => ({ id: i + 1, money: 100, lock: mutex(name) }));
const [savings, current, pension] = accounts;
const total = () => savings.money + current.money + pension.money;
invariant(() => total() === 300, "money has left one account, and is not in the other");
const topUp = () => fix.transfer(savings, current, 30);

function* audit(account: fix.Account) {
  yield* account.lock.lock();
  const money = account.money;
  yield;
  assert(account.money === money, `a transfer changes ${account.lock.name} without its lock`);
  yield* account.lock.unlock();
}

const { others, balances } = choose<{ others: Record<string, typeof topUp>; balances: string }>([
  { others: { saver: () => fix.transfer(current, savings, 10) }, balances: "80, 120, 100" },
  { others: { auditor: () => audit(savings) }, balances: "70, 130, 100" },
  { others: { auditor: () => audit(current) }, balances: "70, 130, 100" },
  {
    others: { saver: () => fix.transfer(current, pension, 10), retiree: () => fix.transfer(pension, savings, 5) },
    balances: "75, 120, 105",
  },
]);

trial({ "top-up": topUp, ...others }, () => {
  const found = accounts.map((account) => account.money).join(", ");
  assert(found === balances, `the balances should end as ${balances}, and are ${found}`);
});
