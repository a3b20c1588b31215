import { test } from "vitest";
import define from "./shared.cjs";

define(test);
