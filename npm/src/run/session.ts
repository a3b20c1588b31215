// What the schedules of one search have in common.

import type { ExploreOptions } from "../../hocket.d.ts";
import type { Engine } from "../engine/engine.ts";
import { type Place, placed, type Running } from "../text/places.ts";
import { processWide } from "./context.ts";

/** The search that is under way. Two cannot share the process's clock. */
export const active = processWide<{ session: Session | undefined }>("search");

export class Session {
  readonly engine: Engine;
  readonly options: ExploreOptions<unknown>;
  /** The errors that schedules have failed with. */
  readonly thrown: unknown[] = [];
  /** For Run.asBefore. */
  readonly found = new Map<string, unknown>();
  /** Why there can be no verdict. */
  mistake: string | undefined;
  /** Why there can be no green verdict. A failure is still one. */
  doubt: string | undefined;
  /** What a green verdict does not cover. */
  readonly caveats = new Map<string, string>();
  /** What may explain a deadlock. */
  hint: string | undefined;
  /** With real services, says whether a driver's own code is calling. below may name what it has called. */
  isDriver: (below?: Running) => boolean = () => false;
  /** Ends a wait in real time. */
  wake: (() => void) | undefined;
  /** The real milliseconds so far. They are counted in ticks, so that a stop at a breakpoint uses up only one. */
  elapsed = 0;

  constructor(engine: Engine, options: ExploreOptions<unknown>) {
    this.engine = engine;
    this.options = options;
  }

  /** Adds a caveat, unless there is one of its kind. */
  addCaveat(kind: string, caveat: string): void {
    if (!this.caveats.has(kind)) this.caveats.set(kind, caveat);
  }

  /** Ends the search without a verdict, when the turn is over. */
  abandon(mistake: string, place?: Place): void {
    this.mistake ??= placed(place, mistake);
    this.wake?.();
  }
}
