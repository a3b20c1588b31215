// The realm's side of what crosses remote() with its methods.
import { callCount, caller, handsOut, isAwaited } from "host";
import { handoutsFor as withDriver } from "../../../sharedjs/handouts";
import type { Class, PrivateFields } from "../../../sharedjs/instances";
import type { Handouts, Link } from "../../../sharedjs/remote";

/** compile/fields.go gives these two methods to each class that has private fields. */
const [reader, writer] = ["hocket$read", "hocket$write"];

function privateFields(made: Class): PrivateFields | undefined {
  return Object.hasOwn(made, reader)
    ? { read: Reflect.get(made, reader), write: Reflect.get(made, writer) }
    : undefined;
}

export const handoutsFor = (link: Link): Handouts =>
  withDriver(link, { privateFields, isAwaited, caller, calls: callCount, handsOut });
