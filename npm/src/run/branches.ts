// Tells apart the calls that one function makes into packages, as in `Promise.all([lock(), lock()])`.
// They have no async function of the user's own, which would give them a flow and a name.

import { executionAsyncResource } from "node:async_hooks";
import type { Engine } from "../engine/engine.ts";
import { isHockets, isUsers, type Site } from "../text/places.ts";

export interface Branch {
  /** It is 0 until the branch has sent a statement. */
  number: number;
  readonly name: string;
  /** The jobs of its statements that the engine has not been told of. */
  readonly untold: number[];
  overlaps?: boolean;
}

const positions = (sites: Site[]) => sites.map((site) => `${site.getFileName()}:${site.getPosition()}`).join();
const nameOf = (site: Site) => site.getFunctionName()?.match(/[\w$]+$/)?.[0] ?? "call";
const hooks = /^node:internal\/(async|promise)_hooks/;

export class Branches {
  private readonly engine: Engine;
  private count = 0;
  /** The branch of each flow that has last sent a statement or got a reply. */
  private readonly lastActive = new WeakMap<object, Branch>();
  /** The latest call: the callback that made it, the user's stack, and the whole stack of its first async resource. */
  private latest: { callback: object; caller: string; first: string; branch: Branch } | undefined;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Is called when a branch sends the statement of a job, or gets a reply. Only those that overlap get into a trace. */
  act(flow: object, branch: Branch, job?: number): void {
    const other = this.lastActive.get(flow) ?? branch;
    if (job !== undefined) branch.untold.push(job);
    if (branch.number > 0 && other !== branch) {
      branch.overlaps = true;
      other.overlaps = true;
    }
    if (branch.number === 0) {
      this.count++;
      branch.number = this.count;
    }
    this.lastActive.set(flow, branch);
    for (const { overlaps, untold, number, name } of [other, branch]) {
      if (overlaps) for (const job of untold.splice(0)) this.engine.go.branch(job, number, this.engine.text(name));
    }
  }

  /** Gives the call that is making an async resource, from its stack. */
  find(stack: Site[]): Branch | undefined {
    const sites = stack.filter((site) => !site.isAsync());
    const at = sites.findIndex((site) => isUsers(site.getFileName()));
    const inner = sites.slice(0, at).filter((site) => !isHockets(site) && !hooks.test(site.getFileName() ?? ""));
    const callee = inner.findLast((site) => site.getFileName());
    if (!callee) return undefined;

    // Nothing shows when a call returns. A loop's next call starts as the last one did.
    const { latest } = this;
    const callback = executionAsyncResource();
    const [caller, first] = [positions(sites.slice(at)), positions(inner)];
    if (latest?.callback === callback && latest.caller === caller && latest.first !== first) return latest.branch;

    const branch = { number: 0, name: nameOf(callee), untold: [] };
    this.latest = { callback, caller, first, branch };
    return branch;
  }
}
