import { assert, execute, param, query, transaction } from "hocket";

const lock = param("lock", false) ? "for update" : "";
const crossing = param("crossing", false);
await query("create table purses (id int primary key, coins int)");
await execute("insert into purses values (1, 10), (2, 10)");

const addOne = (...ids) =>
  transaction(async () => {
    for (const id of ids) {
      const [{ coins }] = await query(`select coins from purses where id = ? ${lock}`, [id]);
      await execute("update purses set coins = ? where id = ?", [coins + 1, id]);
    }
  });

await Promise.all(crossing ? [addOne(1, 2), addOne(2, 1)] : [addOne(1), addOne(1)]);
assert((await query("select coins from purses where id = 1"))[0].coins === 12, "a coin was lost");
