// What must hold under every runner. Each passes in its own test and expect, and Hocket as it loads it.

const { setTimeout: pause } = require("node:timers/promises");
const { readFile } = require("node:fs/promises");
const { addVisit, fakeDatabase } = require("./visits.cjs");

module.exports = ({ test, expect, hocket: { explore, mockFetch, outcome, remote }, fakeTimers, realTimers }) => {
  const rejection = (...args) => explore(...args).then(JSON.stringify, (error) => error);
  const visits = (together) => async () => {
    const rows = new Map([["ana", { visits: 0 }]]);
    const db = remote(fakeDatabase(rows));
    if (together) await Promise.all([addVisit(db, "ana"), addVisit(db, "ana")]);
    else await addVisit(db, "ana").then(() => addVisit(db, "ana"));
    expect(rows.get("ana").visits).toBe(2);
  };

  test("passes what is right", async () => expect((await explore(visits(false))).verdict).toBe("pass"));

  test("finds a race, in the user's lines", async () => {
    const { message, report, cause } = await rejection(visits(true));
    expect(report.failure.kind).toBe("assert");
    expect(message).toMatch(/the second addVisit calls db\.read\('ana'\)\n.*visits\.cjs:4 {2}const row/);
    expect(report.failure.message).toMatch(/(shared\.cjs:14|node\.cjs:\d+):\d+: main failed with /);
    expect(cause.stack).toMatch(/shared\.cjs:14:/);
  });

  test("has a virtual clock, and takes the prints", async () => {
    const { outcomes } = await explore(async () => {
      await pause(60_000);
      await new Promise((resolve) => setTimeout(resolve, 60_000));
      console.log(Date.now(), performance.now());
    });
    expect(outcomes[0].value).toBe("1768478520000 120050\n");
    expect(Date.now() > 1e12).toBe(true);
  });

  test("keeps a schedule's unhandled rejection from the runner", async () => {
    const { message } = await rejection(() => void remote(() => {}, { fails: 1 })());
    expect(message).toMatch(/a promise that nothing handles failed with RemoteError/);
  });

  test("copies what Node's own modules made, and answers fetch", async () => {
    const { outcomes } = await explore(async () => {
      mockFetch(() => Response.json({ list: [1] }));
      const data = await (await fetch("https://api.example")).json();
      await remote((copy) => copy.list.push(2))(data);
      outcome(() => data);
    });
    expect(JSON.stringify(outcomes[0].value)).toBe('{"list":[1]}');
  });

  test("tells real I/O behind remote from that in the open", async () => {
    expect((await explore(() => remote(readFile)(__filename))).verdict).toBe("pass");
    expect((await rejection(() => readFile(__filename))).message).toMatch(/real I\/O \(a file\)/);
  });

  test("sees a failed expect that is caught, unless it is retried or expected", async () => {
    const ping = remote(() => {});
    const swallow = () => ping().then(() => expect(1).toBe(2));
    expect((await rejection(() => swallow().catch(() => {}))).message).toMatch(
      /a check failed, and its error was caught/,
    );
    const report = await explore(async () => {
      for (let tries = 0; ; tries++) {
        try {
          expect(tries).toBe(2);
          break;
        } catch {
          await ping();
        }
      }
      expect(() => require("node:assert")(false)).toThrow();
    });
    expect(report.verdict).toBe("pass");
  });

  test("copies private fields, calls what is handed out, and misses no check that hangs", async () => {
    class Row {
      #n = 0;
      add() {
        return ++this.#n;
      }
    }
    const { outcomes } = await explore(async () => {
      const [row, order] = [new Row(), []];
      row.add();
      const db = remote({ find: () => row, connect: () => ({ put: (n) => order.push(n) }) });
      const [copy, client] = [await db.find(), await db.connect()];
      await Promise.all([client.put(copy.add()), client.put(copy.add())]);
      outcome(() => `${order} ${row.add()}`);
    });
    expect(outcomes.map(({ value }) => value).join()).toBe("2,3 2,3,2 2");
    async function main() {
      await remote(() => {})();
      await new Promise(() => {});
      expect(1).toBe(1);
    }
    expect((await rejection(() => void main())).message).toMatch(/the check after .*shared.cjs:\d+ never ran/);
  });

  test("refuses the runner's fake timers", async () => {
    fakeTimers();
    const error = await rejection(() => {}).finally(realTimers);
    expect(error.message).toMatch(/fake timers/);
  });
};
