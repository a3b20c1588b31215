// A counter behind HTTP and HTTPS, in a worker, which is outside the search as another process would be.

import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { parentPort, workerData } from "node:worker_threads";

let n = "0";

async function handle(request, response) {
  if (request.method === "PUT") n = (await request.toArray()).join("");
  const framing = request.url.split("?")[1];
  if (framing === "close") return request.socket.end(`HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n${n}`);
  if (framing === "hints") response.writeEarlyHints({ link: "</a.css>; rel=preload" });
  if (framing !== "chunks") return response.end(n);
  response.write(n);
  setTimeout(() => response.end(" "), 2);
}

const [plain, secure] = [http.createServer(handle), https.createServer(workerData, handle)];
for (const server of [plain, secure]) server.keepAliveTimeout = 600_000; // a loaded machine has long pauses
const binary = http2.createServer(handle);
await Promise.all([plain, secure, binary].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
parentPort.postMessage({
  plain: `http://127.0.0.1:${plain.address().port}`,
  binary: `http://127.0.0.1:${binary.address().port}`,
  secure: `https://127.0.0.1:${secure.address().port}`,
});
