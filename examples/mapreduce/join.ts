// A join
//
// Both tables are keyed by customer, so the shuffle brings each customer and their orders to
// one reducer. A customer with no orders is left out, since reduce returns nothing. For real:
// `hocket mapreduce join.ts --format csv customers.csv orders.csv`.
import { type Emit, mapReduce, task } from "hocket";

type Row = Record<string, string>;
type Side = { city: string } | { amount: number };

export function map(row: Row, emit: Emit<Side>) {
  if ("city" in row) emit(row.id, { city: row.city });
  else emit(row.customer, { amount: Number(row.amount) });
}

export function reduce(_customer: string, sides: Iterable<Side>) {
  const joined = { city: "unknown", orders: 0, total: 0 };
  for (const side of sides) {
    if ("city" in side) {
      joined.city = side.city;
    } else {
      joined.orders++;
      joined.total += side.amount;
    }
  }
  return joined.orders > 0 ? joined : undefined;
}

const input = {
  "customers.csv": [
    "id,city",
    "c1,Lyon",
    "c2,Kraków",
    'c3,"Portland, Maine"',
    "c4,Osaka",
  ],
  "orders.csv": [
    "order,customer,amount",
    "1,c3,25",
    "2,c1,40",
    "3,c3,10",
    "4,c2,15",
    "5,c1,5",
    "6,c9,70",
  ],
};

task(function* job() {
  for (const [customer, joined] of yield* mapReduce({
    input,
    format: "csv",
    map,
    reduce,
    splits: 3,
  })) {
    console.log(customer, joined);
  }
});
