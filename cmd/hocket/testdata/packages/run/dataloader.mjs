import DataLoader from "dataloader";

const users = new DataLoader(async (ids) => {
  console.log("batch", ids);
  return ids.map((id) => (id > 8 ? new Error(`no user ${id}`) : { id, friend: id + 2 }));
}, { maxBatchSize: 3 });
const friendOf = async (id) => users.load((await users.load(id)).friend);
console.log(await Promise.all([1, 2, 1, 5, 6].map(friendOf)));
console.log((await users.loadMany([1, 9])).map((user) => user.id ?? user.message));

// A batch waits for the promises of its turn.
const later = async (id) => (await null, await null, users.clear(id).load(id));
await Promise.all([users.clear(1).load(1), later(2)]);
