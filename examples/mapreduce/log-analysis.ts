// Log analysis
//
// Requests, errors and mean size for each path of a web server's log. A mean of means is
// wrong, so the combiner adds up totals, and only the reducer divides.
import { type Emit, mapReduce, random, task } from "hocket";

type Totals = { requests: number; errors: number; bytes: number };

export function map(line: string, emit: Emit<Totals>) {
  const request = /"\w+ ([^ ?]+)\S* [^"]*" (\d{3}) (\d+|-)/.exec(line);
  if (!request) return;
  const [, path, status, bytes] = request;
  emit(path, {
    requests: 1,
    errors: Number(status) >= 500 ? 1 : 0,
    bytes: Number(bytes) || 0,
  });
}

export function combine(_path: string, parts: Iterable<Totals>) {
  const sum = { requests: 0, errors: 0, bytes: 0 };
  for (const part of parts) {
    sum.requests += part.requests;
    sum.errors += part.errors;
    sum.bytes += part.bytes;
  }
  return sum;
}

export function reduce(path: string, parts: Iterable<Totals>) {
  const { requests, errors, bytes } = combine(path, parts);
  return { requests, errors, meanBytes: Math.round(bytes / requests) };
}

function logLine() {
  const path = ["/", "/", "/search", "/cart", "/logo.png"][
    Math.floor(random() * 5)
  ];
  const status = path === "/cart" && random() < 0.4 ? 503 : 200;
  const bytes = Math.round(random.exp(status === 200 ? 4000 : 100));
  return `192.0.2.7 - - [01/Mar/2026:09:00:00 +0000] "GET ${path} HTTP/1.1" ${status} ${bytes}`;
}

task(function* job() {
  const input = { "access.log": Array.from({ length: 120 }, logLine) };
  for (const [path, figures] of yield* mapReduce({
    input,
    map,
    combine,
    reduce,
  })) {
    console.log(path, figures);
  }
});
