// Stale search results
//
// Each key sends a query, and each answer is shown. This run is fine, but an
// old answer can come last. Press "Find bugs", then turn `fixed` on, which
// drops every answer but that of the latest query.
import { assert, param, remote, sleep } from "hocket";

const fixed = param("fixed", false);
const search = remote((text: string) => `results for ${text}`);
let shown = "";
let latest = "";

async function onInput(text: string) {
  latest = text;
  const results = await search(text);
  if (!fixed || text === latest) shown = results;
}

const first = onInput("c");
await sleep(300);
await Promise.all([first, onInput("cat")]);
console.log(shown);
assert(shown === "results for cat", "an old answer replaced a new one");
