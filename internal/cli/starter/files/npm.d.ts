// These declarations hide those of the npm package, so they pass on what only it has.
declare module "hocket" {
  // @ts-ignore: the package need not be installed
  export { explore, ExploreError, ExploreOptions, Failure, Report } from "hocket/types";

  export interface RemoteOptions {
    /** In the npm package: the service does real I/O of a kind that Hocket cannot see. */
    io?: boolean;
  }
}
