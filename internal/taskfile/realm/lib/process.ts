import { environment } from "host";
import { nextTick } from "./timers";

export const process = { nextTick, env: environment() };
