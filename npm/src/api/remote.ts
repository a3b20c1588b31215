// remote: what a call becomes, and what the story calls its service.

import { types } from "node:util";
import { type Driver, handoutsFor } from "../../../internal/sharedjs/handouts.ts";
import { remote as atADistance, type Send } from "../../../internal/sharedjs/remote.ts";
import type * as api from "../../hocket.d.ts";
import { privateFields } from "../node/debugger.ts";
import { Call } from "../run/call.ts";
import { capture } from "../run/context.ts";
import type { Service } from "../run/run.ts";
import { currentRun, currentScope, scopeFor } from "../run/scope.ts";
import * as mistakes from "../text/mistakes.ts";
import { directCaller, here, placeIn, stackBelow } from "../text/places.ts";
import { isAwaited, nameOfService } from "../text/source.ts";
import { check, checkOptions, flag, millis, text, whole } from "./options.ts";

export const rules = { within: millis, ordered: flag, fails: whole(0), name: text, io: flag, atomic: flag };
const anObject = ["an object with methods, or a function", (value: unknown) => Object(value) === value] as const;

let calls = 0;

export const sender =
  (service: Service): Send =>
  (name, work, args, pack) => {
    const scope = scopeFor(`${name}()`);
    if (service.run && service.run !== scope.run) {
      scope.run.session.abandon(mistakes.leftOver(`the remote() of ${name}`), here());
    } else if (scope.run.mayAct(scope, `a call of ${name}`)) {
      calls++;
      scope.run.exchanges?.add(name, false, args);
      return new Call(scope, service, name, work, args, pack).promise;
    }
    return new Promise(() => {});
  };

const driver: Driver = {
  privateFields,
  isAwaited: (method) => isAwaited(directCaller(stackBelow(driver.isAwaited, 4)), method),
  calls: () => calls,
  handsOut: () => currentRun()?.go.handsOut() !== 0,
  service() {
    const scope = currentScope();
    return (work) => (scope?.call?.real ? capture(scope).runInAsyncScope(work) : work());
  },
  caller(name) {
    const scope = currentScope() ?? null;
    return (callback) => {
      const serving = currentScope()?.call;
      const result = capture(scope).runInAsyncScope(callback);
      if (serving?.name === name && types.isPromise(result)) serving.waitForCaller(result);
      return result;
    };
  },
};

export const remote: typeof api.remote = (target: object, options = {}) => {
  check("remote", "service", target, anObject);
  checkOptions("remote", options, rules);
  const run = currentScope()?.run;
  const own = typeof target === "function" ? target.name : "";
  const find = () => nameOfService(placeIn(stackBelow(remote, 1))) || own || "remote";
  const name = options.name ?? (run ? run.asBefore(own + Object.keys(target), find) : find());
  const service = { name, options: { ...options }, run };
  return atADistance(target, name, sender(service), (link) => handoutsFor(link, driver)) as never;
};
