import { load, save } from "../documents/storage.ts";
import type { State, Store } from "../store.ts";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): State["theme"] {
  return prefersDark.matches ? "dark" : "light";
}

/** Follows the system's theme, unless the visitor has chosen the other one. */
export function followTheme(store: Store): void {
  const apply = () => setTheme(store, load<State["theme"]>("theme") ?? systemTheme());
  prefersDark.addEventListener("change", apply);
  apply();
}

export function toggleTheme(store: Store): void {
  const theme = store.state.theme === "dark" ? "light" : "dark";
  save("theme", theme === systemTheme() ? undefined : theme);
  setTheme(store, theme);
}

function setTheme(store: Store, theme: State["theme"]): void {
  document.documentElement.style.colorScheme = theme;
  store.set({ theme });
}
