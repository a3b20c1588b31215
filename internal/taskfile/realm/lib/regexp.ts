// RegExp, with a limit on its nesting, and with the flags that goja lacks.
import { checkPattern } from "host";
import { construct, standIn } from "./stand-in";

export function mend(original: RegExpConstructor): RegExpConstructor {
  let extended: RegExpConstructor | undefined;
  function regexp(pattern?: unknown, flags?: unknown): unknown {
    if (pattern instanceof original && flags === undefined) {
      if (!new.target) return pattern;
      flags = pattern.flags;
    }
    checkPattern(pattern);
    if (typeof flags !== "string" || !(flags.includes("d") || flags.includes("v"))) {
      const source = extended && pattern instanceof extended ? pattern.source : pattern;
      return construct(original, [source, flags], new.target ?? regexp, regexp);
    }
    extended ??= (require("./regexp-flags") as typeof import("./regexp-flags")).extend(original);
    return new extended(pattern as string, flags);
  }
  return standIn(original, regexp);
}

/** RegExp.$1 and the like would silently be undefined. */
export function refuseLegacy(regexp: object, name: string): void {
  Object.defineProperty(regexp, name, {
    get() {
      throw new TypeError(`RegExp.${name} is not supported; read the result of exec or match`);
    },
  });
}
