// The seam for a view under the timeline. The bundler makes a tab of the default export of every
// src/*/panel.ts. That file is part of the first download, so it leaves the work to `load`.

import type { App } from "./app.ts";
import type { State } from "./store.ts";

export interface Panel {
  id: string;
  title: string;
  /** It shows results other than the run's, and fades them itself. Any other tab fades when the run is outdated. */
  ownResults?: boolean;
  /** Whether the tab is offered. Asked after each run; a tab that newly appears comes to the front. */
  wanted(state: State): boolean;
  /** Called when the tab first comes to the front. A failure is shown in the tab. */
  load(): Promise<PanelView>;
}

export interface PanelView {
  /** Fills `root`, once. The element scrolls, and stays for the life of the page. */
  mount(root: HTMLElement, context: PanelContext): void;
}

export interface PanelContext extends App {
  /** Like `store.watch`, but calls are put off while the panel is hidden. */
  watch(keys: (keyof State)[], react: (state: State) => void): void;
}
