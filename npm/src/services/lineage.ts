// Which code led to which. Calls that one turn makes are put in the order of their causes, and not of their
// sending, since a cold connection sends later than a warm one.

import { AsyncResource, executionAsyncResource } from "node:async_hooks";
import { owner } from "../run/context.ts";
import type { Origin } from "../run/flows.ts";
import type { Run } from "../run/run.ts";
import type { Owned } from "../run/scope.ts";

/** An async resource, as a node in the tree of what made what. */
export interface Lineage {
  readonly run: Run;
  readonly parent: Lineage | undefined;
  readonly depth: number;
  readonly order: number;
  /** In a traced run, the application's own code that was the last to lead to it. */
  readonly origin: Origin | undefined;
  /** It stems from a step of a handshake. */
  readonly handshake: boolean;
}

const key = Symbol("hocket.lineage");
const hockets = "hocket";
type Marked = Owned & { [key]?: Lineage | typeof hockets };

let count = 0;

function childOf(
  run: Run,
  parent: Lineage | undefined,
  origin = parent?.origin,
  handshake = parent?.handshake,
): Lineage {
  count++;
  return { run, parent, depth: (parent?.depth ?? 0) + 1, order: count, origin, handshake: handshake ?? false };
}

function running(run: Run): Lineage | undefined {
  const lineage = (executionAsyncResource() as Marked)[key];
  return lineage !== hockets && lineage?.run === run ? lineage : undefined;
}

/** A new node under the code that is running. */
export function branch(run: Run): Lineage {
  const parent = running(run);
  return childOf(run, parent, run.flows?.detailed ? run.flows.originOfResource(parent?.origin) : undefined);
}

/** Is called for each new async resource, with the run whose code made it. */
export function inherit(resource: Marked, run: Run | undefined): void {
  if (run) resource[key] = branch(run);
  else if (isHockets()) resource[key] = hockets;
}

/** Makes a resource's callbacks the run's code, as a consequence of cause. */
export function adopt(
  resource: object & Marked,
  cause: Lineage,
  { origin = cause.origin, handshake = false } = {},
): void {
  resource[owner] = cause.run.scope;
  resource[key] = childOf(cause.run, cause, origin, handshake);
}

export const inHandshake = (run: Run) => running(run)?.handshake === true;

/** Orders two nodes depth first. */
export function compare(first: Lineage, second: Lineage): number {
  let [a, b] = [first, second];
  while (a.depth > b.depth) a = a.parent as Lineage;
  while (b.depth > a.depth) b = b.parent as Lineage;
  while (a.parent !== b.parent) [a, b] = [a.parent as Lineage, b.parent as Lineage];
  return a.order - b.order || first.depth - second.depth;
}

const own: AsyncResource & Marked = new AsyncResource("Hocket", { requireManualDestroy: true });
own[owner] = null;
own[key] = hockets;

/** Runs a protocol's code, whose timers are real and whose connections are left alone. */
export const asHocket = <T>(work: () => T): T => (isHockets() ? work() : own.runInAsyncScope(work));

export const isHockets = () => (executionAsyncResource() as Marked)[key] === hockets;
