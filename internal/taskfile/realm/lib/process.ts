import { nextTick } from "./timers";

export const process = { nextTick, env: {} as Record<string, string> };
