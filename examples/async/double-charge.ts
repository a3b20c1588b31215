// A retry that charges twice
//
// A call that fails may have taken effect: it can be the reply that is lost.
// Press "Find bugs" to see the retry charge again. Then turn `fixed` on, which
// sends a key by which the bank knows a repeat.
import { assert, param, remote, sleep } from "hocket";

const fixed = param("fixed", false);
const charges = new Map<string, number>();
const bank = remote({ charge: (key: string, amount: number) => void charges.set(key, amount) }, { fails: 1 });

async function pay(order: string, amount: number) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await bank.charge(fixed ? order : `${order}, try ${attempt}`, amount);
    } catch (error) {
      if (attempt === 3) throw error;
      await sleep(100 * attempt);
    }
  }
}

await pay("order 7", 30);
console.log("charges:", charges.size);
assert(charges.size === 1, "the order was charged twice");
