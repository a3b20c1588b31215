import { QueryClient } from "@tanstack/query-core";

const client = new QueryClient();
let calls = 0;
const todos = { queryKey: ["todos", { page: 1 }], staleTime: 60_000, retry: 1, retryDelay: 2, queryFn: async () => { if (++calls === 1) throw new Error("busy"); return { calls }; } };
console.log(await Promise.all([client.fetchQuery(todos), client.fetchQuery(todos)]), await client.fetchQuery(todos));
await client.invalidateQueries({ queryKey: ["todos"] });
console.log(await client.fetchQuery(todos));
client.clear();
