// The realm's side of noticing checks that fail and are caught.
import { abandonCheck, checkFailed, libraryCallers } from "host";
import { isExpected, watchingReasons, watchingStacks } from "../../../sharedjs/checks";

/** For a program that has a package such as Chai. The realm's own node:assert says when it fails. */
export function watchLibraries(): void {
  const failed = (error: Error) => isExpected(libraryCallers()) || checkFailed(error, true);
  Reflect.set(Error, "captureStackTrace", watchingStacks(Reflect.get(Error, "captureStackTrace"), failed));
}

export function watchReasons(): void {
  Promise.allSettled = watchingReasons(Promise.allSettled, abandonCheck) as typeof Promise.allSettled;
}
