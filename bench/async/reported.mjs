// Ten more bugs, in the form of bugs.mjs. Each is a small program with the race of a public report.
// They are held out: never tune the order of search on them.

export const bugs = {
  // github.com/MetaMask/metamask-extension/pull/10079
  async "one blob caches two pages"({ remote, assert }) {
    let blob = "{}";
    const storage = remote({ load: () => blob, store: (text) => (blob = text) });
    const download = remote((url) => `page at ${url}`);
    async function cachedFetch(url) {
      const pages = JSON.parse(await storage.load());
      pages[url] ??= await download(url);
      await storage.store(JSON.stringify(pages));
    }
    await Promise.all([cachedFetch("/a"), cachedFetch("/b")]);
    assert(Object.keys(JSON.parse(blob)).length === 2, "a page fell out of the cache");
  },

  // github.com/ConsenSys-archive/ganache/issues/4411
  async "in flight is noted too late"({ remote, sleep, assert }) {
    let requests = 0;
    const disk = remote(() => undefined);
    const upstream = remote(() => `block ${++requests}`);
    const known = new Map();
    async function block(number) {
      if (known.has(number)) return known.get(number);
      const stored = await disk(number);
      known.set(number, stored ?? upstream(number));
      return known.get(number);
    }
    await Promise.all([block(7), sleep(20).then(() => block(7))]);
    assert(requests === 1, "one block was fetched twice");
  },

  // github.com/neo4j/neo4j-javascript-driver/pull/1216
  async "a pool outgrows its limit"({ remote, sleep, assert }) {
    let opened = 0;
    const server = remote({ open: () => ++opened, ping: () => true, query: () => "rows" });
    const idle = [];
    let counted = 0;
    async function session() {
      if (counted === 1) return "busy";
      let connection = idle.pop();
      if (connection) await server.ping(connection);
      counted++;
      connection ??= await server.open();
      await server.query(connection);
      counted--;
      idle.push(connection);
    }
    await Promise.all([session(), sleep(10).then(session), sleep(20).then(session)]);
    assert(opened === 1, "a pool of one has two connections");
  },

  // github.com/expressjs/session/issues/632
  async "a session outlives its logout"({ remote, sleep, assert }) {
    let session = "ana";
    const store = remote({ get: () => session, set: (user) => (session = user), destroy: () => (session = undefined) });
    const report = remote(() => "rows");
    async function request() {
      const user = await store.get();
      if (!user) return;
      await report(user);
      await store.set(user);
    }
    async function logOut() {
      await sleep(100);
      if (await store.get()) await store.destroy();
    }
    await Promise.all([request(), logOut()]);
    assert(session === undefined, "the user is still signed in");
  },

  // github.com/mweibel/connect-session-sequelize/issues/7
  async "a redirect beats the session"({ remote, assert }) {
    let session;
    const store = remote({ get: () => session, set: (user) => (session = user) });
    const browser = remote({ redirect: () => {} });
    const saved = store.set("ana");
    await browser.redirect("/home");
    assert((await store.get()) === "ana", "sent back to the login page");
    await saved;
  },

  // github.com/haraka/Haraka/issues/1757
  async "a counter never expires"({ remote, sleep, assert }) {
    let key = { count: 1, expires: true };
    const redis = remote({
      get: () => key?.count,
      setex() {
        key = { count: 1, expires: true };
      },
      incr() {
        key = { count: (key?.count ?? 0) + 1, expires: key?.expires ?? false };
      },
    });
    const hit = async () => ((await redis.get()) ? redis.incr() : redis.setex());
    const expiry = sleep(60_000).then(() => (key = undefined));
    await hit();
    await hit();
    assert(key?.expires !== false, "the client is limited for ever");
    await expiry;
  },

  // github.com/socketio/socket.io-client/issues/1133
  async "a connection is orphaned"({ remote, sleep, assert }) {
    let open = 0;
    const server = remote({ handshake: () => "id", connect: () => ++open, disconnect: () => --open });
    let state = "connecting";
    async function connect() {
      const id = await server.handshake();
      if (state === "closed") return;
      await server.connect(id);
      if (state !== "closed") state = "open";
    }
    async function close() {
      const wasOpen = state === "open";
      state = "closed";
      if (wasOpen) await server.disconnect();
    }
    await Promise.all([connect(), sleep(50).then(close)]);
    assert(open === 0, "the server keeps a connection that nobody has");
  },

  // github.com/Automattic/kue/issues/1144
  async "a worker outlasts its shutdown"({ remote, sleep, assert }) {
    const jobs = ["mail", "invoice"];
    const queue = remote({ take: () => jobs.shift() });
    const db = remote({ save: () => {} });
    let running = true;
    let connected = true;
    let current;
    async function work() {
      while (running) {
        const job = await queue.take();
        if (!job) return;
        assert(connected, "a job began after the database was closed");
        current = db.save(job);
        await current;
        current = undefined;
      }
    }
    async function shutDown() {
      running = false;
      await current;
      connected = false;
    }
    await Promise.all([work(), sleep(1000).then(shutDown)]);
  },

  // github.com/vercel/swr/issues/1965
  async "a rollback restores a guess"({ remote, sleep, assert }) {
    const stored = [];
    const add = remote((item) => stored.includes(item) || stored.push(item), { fails: 2 });
    let shown = [];
    async function addOptimistically(item) {
      const before = shown;
      shown = [...shown, item];
      await add(item).catch(() => (shown = before));
    }
    await Promise.all([addOptimistically("tea"), sleep(200).then(() => addOptimistically("milk"))]);
    assert(
      shown.every((item) => stored.includes(item)),
      "the list shows an item that was never saved",
    );
  },

  // github.com/vercel/swr/issues/425
  async "a switch flashes back"({ remote, sleep, assert }) {
    const save = remote((on) => on);
    let wanted;
    let shown;
    async function toggle(on) {
      wanted = shown = on;
      shown = await save(on);
      assert(shown === wanted, "the switch shows an older state");
    }
    await Promise.all([toggle(true), sleep(150).then(() => toggle(false))]);
  },
};
