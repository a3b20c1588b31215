// The package's exports. hocket.d.ts describes them, and the build adds the names that need the command line.

import type * as api from "../hocket.d.ts";
import { explore as search } from "./api/explore.ts";

export const explore: typeof api.explore = search;
export { assert, choose, invariant, now, outcome, sleep } from "./api/checks.ts";
export { mockFetch } from "./api/fetch.ts";
export { remote } from "./api/remote.ts";
