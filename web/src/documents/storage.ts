// What the page keeps in the browser's storage, as JSON. The "1" in the keys is the version of that format.

const prefix = "hocket.1.";

/** In an iframe, the page leaves no trace and shows none. */
export const embedded = new URLSearchParams(location.search).has("embed");

/** `localStorage` is shared by the site's tabs. `sessionStorage` is one tab's own, and outlasts a reload. */
type Area = "localStorage" | "sessionStorage";

/** Storage may be full, or forbidden by the browser's settings. */
function attempt<T>(area: Area, use: (storage: Storage) => T): T | undefined {
  try {
    return embedded ? undefined : use(window[area]);
  } catch {
    return undefined;
  }
}

export function load<T>(key: string, area: Area = "localStorage"): T | undefined {
  return attempt(area, (storage) => JSON.parse(storage.getItem(prefix + key) ?? "null") ?? undefined);
}

/** Says whether the value was kept. `undefined` removes it. */
export function save(key: string, value: unknown, area: Area = "localStorage"): boolean {
  const saved = attempt(area, (storage) => {
    if (value === undefined) storage.removeItem(prefix + key);
    else storage.setItem(prefix + key, JSON.stringify(value));
    return true;
  });
  return saved ?? false;
}

export function keys(): string[] {
  const all = attempt("localStorage", (storage) => Object.keys(storage)) ?? [];
  return all.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

/** A key that no other tab will pick. Later ones sort later. */
export function newId(): string {
  return Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
}
