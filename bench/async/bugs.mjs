// Everyday async bugs. Each takes remote, sleep and assert, so that one text serves Hocket's command
// line, its npm package and fast-check. Services hand out no shared objects, as fast-check copies nothing.

import memoize from "p-memoize";

export const bugs = {
  async "lost update"({ remote, assert }) {
    let visits = 0;
    const db = remote({ read: () => visits, write: (count) => (visits = count) });
    const visit = async () => db.write((await db.read()) + 1);
    await Promise.all([visit(), visit()]);
    assert(visits === 2, "a visit was lost");
  },

  async "check, then insert"({ remote, assert }) {
    const users = [];
    const db = remote({ has: (email) => users.includes(email), insert: (email) => users.push(email) });
    const verify = remote(() => true);
    const signUp = async (email) => (await db.has(email)) || db.insert(email);
    const invited = async (email) => (await verify(email)) && (await verify(email)) && signUp(email);
    await Promise.all([signUp("ana"), invited("ana")]);
    assert(users.length === 1, "two accounts have one address");
  },

  async "cache stampede"({ remote, assert }) {
    let cached;
    let loads = 0;
    const cache = remote({ get: () => cached, set: (page) => (cached = page) });
    const render = remote(() => `page ${++loads}`);
    const get = async () => (await cache.get()) ?? cache.set(await render());
    await Promise.all([get(), get(), get()]);
    assert(loads === 1, "the page was rendered more than once");
  },

  async "stale cache fill"({ remote, assert }) {
    let stored = "old";
    let cached;
    const db = remote({ read: () => stored, write: (value) => (stored = value) });
    const cache = remote({ get: () => cached, set: (value) => (cached = value) });
    const read = async () => (await cache.get()) ?? cache.set(await db.read());
    async function update() {
      await db.write("new");
      await cache.set(undefined);
    }
    await Promise.all([read(), update()]);
    assert(cached !== "old", "the cache keeps the old value");
  },

  async "stale results"({ remote, sleep, assert }) {
    const search = remote((text) => `results for ${text}`);
    let shown;
    async function type(text) {
      shown = await search(text);
    }
    const first = type("c");
    await sleep(300);
    await Promise.all([first, type("cat")]);
    assert(shown === "results for cat", "an old answer replaced a new one");
  },

  async "token refresh"({ remote, assert }) {
    let valid = 1;
    const server = remote({ get: (token) => (token === valid ? 200 : 401), refresh: () => ++valid });
    let token = 0;
    let refreshing;
    async function request() {
      if ((await server.get(token)) === 200) return;
      refreshing ??= server.refresh().then((fresh) => {
        token = fresh;
        refreshing = undefined;
      });
      await refreshing;
      assert((await server.get(token)) === 200, "signed out");
    }
    await Promise.all([request(), request()]);
  },

  async "retry charges twice"({ remote, assert }) {
    let charges = 0;
    const charge = remote(() => charges++, { fails: 1 });
    await charge().catch(() => charge());
    assert(charges === 1, "charged twice");
  },

  async "time-out frees a lock"({ remote, sleep, assert }) {
    let balance = 100;
    const db = remote({ read: () => balance, write: (amount) => (balance = amount) });
    let tail = Promise.resolve();
    function withdraw(amount) {
      const before = tail;
      const work = before.then(async () => db.write((await db.read()) - amount));
      tail = before.then(() => Promise.race([work, sleep(5000)]));
      return work;
    }
    await Promise.all([withdraw(10), withdraw(20)]);
    assert(balance === 70, "a withdrawal was lost");
  },

  async "expiry between has and get"({ remote, sleep, assert }) {
    const entries = new Map([["k", "cached"]]);
    const cache = remote({ has: (k) => entries.has(k), get: (k) => entries.get(k), set: () => {}, delete: () => {} });
    const load = memoize(async () => "fresh", { cache });
    const expiry = sleep(1000).then(() => entries.clear());
    assert((await load("k")) !== undefined, "neither the cached value nor a fresh one");
    await expiry;
  },

  async "autosave out of order"({ remote, sleep, assert }) {
    let saved;
    const server = remote({ validate: () => true, save: (text) => (saved = text) });
    const save = async (text) => (await server.validate(text)) && server.save(text);
    const saves = [];
    for (const text of ["a", "ab", "abc"]) {
      saves.push(save(text));
      await sleep(500);
    }
    await Promise.all(saves);
    assert(saved === "abc", "an old draft replaced the last one");
  },
};
