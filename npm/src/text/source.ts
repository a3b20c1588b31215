// Asks sharedjs/source.ts about places in the user's files, once for each.

import * as source from "../../../internal/sharedjs/source.ts";
import { linesOf, type Place } from "./places.ts";

type Question<T> = (text: string, line: number, column: number, detail: string) => T;

function remembering<T>(question: Question<T>, otherwise: T) {
  const known = new WeakMap<Place, Map<string, T>>();
  return (place: Place | undefined, detail = ""): T => {
    if (!place) return otherwise;
    const answers = known.get(place) ?? new Map<string, T>();
    known.set(place, answers);
    if (!answers.has(detail)) {
      answers.set(detail, question(linesOf(place.file).join("\n"), place.line, place.column, detail));
    }
    return answers.get(detail) as T;
  };
}

export const nameOfService = remembering(source.nameOfService, "");
export const isAwaited = remembering(source.isAwaited, false);
export const owesCheck = remembering(source.owesCheck, false);
