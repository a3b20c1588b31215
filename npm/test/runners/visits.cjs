exports.fakeDatabase = (rows) => ({ read: (key) => rows.get(key), write: (key, row) => void rows.set(key, row) });

exports.addVisit = async function addVisit(db, name) {
  const row = await db.read(name);
  await db.write(name, { visits: row.visits + 1 });
};
