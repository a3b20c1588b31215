// remote: what a call becomes, and what the story calls its service.

import { remote as atADistance } from "../../../internal/sharedjs/remote.ts";
import type * as api from "../../hocket.d.ts";
import { Call } from "../run/call.ts";
import type { Service } from "../run/run.ts";
import { currentScope, scopeFor } from "../run/scope.ts";
import * as mistakes from "../text/mistakes.ts";
import { here, type Place, placeIn, sourceLine, stackBelow } from "../text/places.ts";
import { show } from "../text/words.ts";
import { check, checkOptions, flag, millis, text, whole } from "./options.ts";

export const rules = { within: millis, ordered: flag, fails: whole(0), name: text, io: flag, atomic: flag };
const anObject = ["an object with methods, or a function", (value: unknown) => Object(value) === value] as const;

export function send(service: Service, name: string, work: () => unknown, words: () => string[]): Promise<unknown> {
  const scope = scopeFor(`${name}()`);
  if (service.run && service.run !== scope.run) {
    scope.run.session.abandon(mistakes.leftOver(`the remote() of ${name}`), here());
  } else if (scope.run.mayAct(scope, `a call of ${name}`)) {
    return new Call(scope, service, name, work, words).promise;
  }
  return new Promise(() => {});
}

/** The variable or the property that the call of remote at a place is assigned to. */
function nameInSource(place: Place | undefined): string | undefined {
  const found = [...sourceLine(place).matchAll(/([\p{L}\d_$]+)\s*(?::[^=]+=|[=:])\s*(?:\w+\.)?remote\b/gu)];
  return (found.findLast((match) => place && match.index < place.column) ?? found[0])?.[1];
}

export const remote: typeof api.remote = (target: object, options = {}) => {
  check("remote", "service", target, anObject);
  checkOptions("remote", options, rules);
  const run = currentScope()?.run;
  const own = typeof target === "function" ? target.name : "";
  const find = () => nameInSource(placeIn(stackBelow(remote, 1))) || own || "remote";
  const name = options.name ?? (run ? run.asBefore(own + Object.keys(target), find) : find());
  const service = { name, options: { ...options }, run };
  return atADistance(target, name, (name, method, self, args) => {
    currentScope()?.run.exchanges?.add(name, false, args);
    return send(service, name, method.bind(self, ...args), () => args.map(show));
  }) as never;
};
