// A link shortener
//
// One handler, used twice. Here `loadTest` sends it simulated requests, to size its
// workers and connections; try it with one connection. To run it for real, use
// `hocket serve shortener.ts --db sqlite:links.db`, and shorten a link with
// `curl -d https://example.com/a/long/way localhost:8080`.
import { loadTest, param, query, random, type Request, type Response, type Routine, task } from "hocket";

let hasTable = false;

export function* handle(request: Request): Routine<Response> {
  if (!hasTable) {
    yield* query("create table if not exists links (code varchar(16) primary key, url text not null)");
    hasTable = true;
  }
  if (request.method === "POST") return yield* shorten(request.body.trim(), request.headers.host);
  if (request.path === "/") return "POST a link here to shorten it.\n";
  return yield* follow(request.path.slice(1));
}

function* shorten(link: string, host = "localhost"): Routine<Response> {
  if (link.length > 2000 || !/^https?:\/\/\S+$/.test(link)) {
    return { status: 400, body: "Send one http:// or https:// link, of up to 2,000 characters.\n" };
  }
  const code = Math.floor(random() * 36 ** 10).toString(36);
  const url = link.replace(/[^!-~]+/g, encodeURIComponent); // so that it fits in a header
  yield* query("insert into links values (?, ?)", [code, url], { simulate: { ms: 12 } });
  return { status: 201, body: `http://${host}/${code}\n` };
}

function* follow(code: string): Routine<Response> {
  const [link] = yield* query<{ url: string }>("select url from links where code = ?", [code], {
    simulate: { ms: 3, rows: [{ url: "https://example.com/" }] },
  });
  return link ? { status: 302, headers: { location: link.url } } : { status: 404, body: "No such link.\n" };
}

const perSecond = param("perSecond", 400, { min: 10, max: 2000 });
const workers = param("workers", 8, { min: 1, max: 32 });
const connections = param("connections", 4, { min: 1, max: 16 });

task(function* visitors() {
  const { throughput, response } = yield* loadTest(handle, {
    perSecond,
    workers,
    connections,
    count: 1000,
    request: (i) => (i % 10 === 0 ? { method: "POST", body: "https://example.com/" } : "/abc"),
  });
  console.log(`${throughput.toFixed(0)} requests a second; 95% are answered within ${response.p95.toFixed(1)} ms`);
});
