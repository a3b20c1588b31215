// The service worker. Every file but the pages has its content's hash in its name, so a page can only
// ever load files of its own release. Pages and the manual's pictures come from the network when there is one.

/** Put in by the bundler. */
declare const release: { id: string; files: string[]; script: string };

interface WorkerEvent extends Event {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

declare const self: {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};

const { scope } = self.registration;
const family = `hocket ${scope} `;
const cacheName = family + release.id;
const patienceMs = 4000;

/** Keeps the whole release, or nothing. */
async function install(): Promise<void> {
  // A page holds this lock while it downloads the engine. After that, the browser's cache has the file.
  await navigator.locks.request("hocket download", () => {});
  const cache = await caches.open(cacheName);
  try {
    await Promise.all(release.files.map((file) => keep(cache, file)));
    const page = await (await cache.match("./"))?.text();
    if (!page?.includes(release.script)) throw new Error("the site changed while it was being stored");
  } catch (error) {
    await caches.delete(cacheName);
    throw error;
  }
  await self.skipWaiting();
}

async function keep(cache: Cache, file: string): Promise<void> {
  const hashed = file.startsWith("./assets/");
  const known = hashed ? await caches.match(file) : undefined;
  const response = known ?? (await fetch(file, { cache: hashed ? "force-cache" : "no-cache" }));
  if (!response.ok) throw new Error(`${file}: status ${response.status}`);
  // A copy, since a browser will not show a page from a response that was redirected.
  await cache.put(file, new Response(response.body, response));
}

/** The release before this one stays, for tabs that are still open on it. */
async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(family) && name !== cacheName);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function asset(request: Request): Promise<Response> {
  return (await caches.match(request, { ignoreVary: true })) ?? fetch(request);
}

async function page(request: Request): Promise<Response> {
  const address = request.url.replace(/(index\.html)?([?#].*)?$/, "");
  const storedAs = (name: string) => caches.match(name, { cacheName, ignoreVary: true });
  // Netlify and Cloudflare take ".html" off addresses.
  const stored = (await storedAs(address)) ?? (await storedAs(`${address}.html`));
  if (!stored) return fetch(request);
  const slow = new Promise<Response>((resolve) => setTimeout(resolve, patienceMs, stored));
  const fresh = fetch(request, { cache: "no-cache" }).then((response) => (response.status < 500 ? response : stored));
  return Promise.race([fresh.catch(() => stored), slow]);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode === "navigate") event.respondWith(page(request));
  else if (request.url.startsWith(`${scope}assets/`)) event.respondWith(asset(request));
  else if (request.url.startsWith(`${scope}manual/`)) event.respondWith(page(request));
});

export {};
