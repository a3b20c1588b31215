// Two-phase commit
//
// The coordinator commits once it has counted two votes, and aborts if they do
// not come in time. The bank votes yes; the shop refuses, and stays silent.
// That works until the network delivers a message twice. With `byName`, the
// coordinator counts voters and not votes.
import { assert, channel, param, select, sleep, task } from "hocket";

const byName = param("byName", false);
const votes = channel<string>(4, "votes", { lose: 1, repeat: 1 });
const decisions = { bank: channel<string>(1, "bank line"), shop: channel<string>(1, "shop line") };

function* participant(name: "bank" | "shop", willing: boolean) {
  if (willing) yield* votes.send(name);
  const decision = yield* decisions[name].recv();
  assert(willing || decision === "abort", `the ${name} is told to commit what it refused`);
}

task(() => participant("bank", true), { name: "bank" });
task(() => participant("shop", false), { name: "shop" });
task(function* coordinator() {
  const yes: unknown[] = [];
  while (yes.length < 2) {
    const { index, value } = yield* select([votes.recv(), sleep(100)]);
    if (index === 1) break;
    if (!byName || !yes.includes(value)) yes.push(value);
  }
  const decision = yes.length === 2 ? "commit" : "abort";
  console.log(decision);
  yield* decisions.bank.send(decision);
  yield* decisions.shop.send(decision);
});
