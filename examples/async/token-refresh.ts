// A token is refreshed twice
//
// Requests share a refresh while it runs. But a late 401 starts a second one,
// which voids the token that the first request is using. Press "Find bugs",
// then turn `fixed` on: refresh only if the token that failed is still current.
import { param, remote } from "hocket";

const fixed = param("fixed", false);
let valid = 1;
const server = remote({
  get: (token: number) => (token === valid ? 200 : 401),
  refresh: () => ++valid,
});

let token = 0;
let refreshing: Promise<void> | undefined;

async function refresh() {
  token = await server.refresh();
  refreshing = undefined;
}

async function request() {
  const used = token;
  if ((await server.get(used)) === 200) return;
  if (!fixed || token === used) refreshing ??= refresh();
  await refreshing;
  if ((await server.get(token)) !== 200) throw new Error("signed out");
}

await Promise.all([request(), request()]);
console.log("both signed in, with token", token);
