// Gives the manual the theme that was chosen in the playground.

import { load } from "../documents/storage.ts";

document.documentElement.style.colorScheme = load<string>("theme") ?? "";
