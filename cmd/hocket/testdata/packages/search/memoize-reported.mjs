import memoize from "p-memoize-reported";
import { callTwice } from "./memoize.mjs";

await callTwice(memoize);
