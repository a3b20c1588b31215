import { all, assert, choose } from "hocket";
import * as fix from "../last-ticket.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "buy", "tickets");
const stock = choose([1, 2]);

const buyer = () => fix.buy();

function* shop() {
  yield* fix.tickets.set(stock);
  const got = yield* all([buyer, buyer, buyer]);
  const sold = got.filter(Boolean).length;
  assert(sold <= stock, `${sold} buyers got a ticket, and there ${stock === 1 ? "was 1" : "were 2"}`);
  assert(sold === stock, "a buyer was turned away, and a ticket is left");
}

trial({ shop });
