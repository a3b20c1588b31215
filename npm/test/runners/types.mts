import { choose, type ExploreError, explore, remote, task } from "hocket";

const report = await explore(
  async (size) => {
    const db = remote({ read: (key: string) => key.length + size, rows: { find: async <T,>(row: T) => row } });
    const length: number = await db.read(choose(["a", "b"]));
    const row: { length: number } = await db.rows.find({ length });
    // @ts-expect-error: a key is a string
    await db.read(row);
  },
  { setup: async () => 5 },
).catch((error: ExploreError) => error.report);
report?.failure?.story[0]?.text.trim();

// @ts-expect-error: it needs the command line
task(() => {});

declare class Pool {
  private idle: number;
  readonly options: { log?: (text: string) => void };
  connect(): Promise<{ release(): void }>;
  connect(callback: (error: Error) => void): void;
  on(event: "error", listener: () => void): this;
}
declare const pool: Pool;
export const distant: Pool = remote(pool);
(await remote(pool).connect()).release();
// @ts-expect-error: its size is a promise
export const counter: { size(): number } = remote({ size: () => 1, add: async () => {} });
