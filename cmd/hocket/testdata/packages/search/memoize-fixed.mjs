import memoize from "p-memoize-fixed";
import { callTwice } from "./memoize.mjs";

await callTwice(memoize);
