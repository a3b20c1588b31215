// What the page keeps in localStorage, as JSON. The "1" in the keys is the version of that format.

const prefix = "hocket.1.";

/** In an iframe, the page leaves no trace and shows none. */
export const embedded = new URLSearchParams(location.search).has("embed");

/** Storage may be full, or forbidden by the browser's settings. */
function attempt<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return embedded ? undefined : use(localStorage);
  } catch {
    return undefined;
  }
}

export function load<T>(key: string): T | undefined {
  return attempt((storage) => JSON.parse(storage.getItem(prefix + key) ?? "null") ?? undefined);
}

/** Says whether the value was kept. `undefined` removes it. */
export function save(key: string, value: unknown): boolean {
  const saved = attempt((storage) => {
    if (value === undefined) storage.removeItem(prefix + key);
    else storage.setItem(prefix + key, JSON.stringify(value));
    return true;
  });
  return saved ?? false;
}

export function keys(): string[] {
  const all = attempt((storage) => Object.keys(storage)) ?? [];
  return all.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}
