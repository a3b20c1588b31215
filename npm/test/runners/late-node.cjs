const { test } = require("node:test");

globalThis.test = (name, body, timeout) => test(name, { timeout }, body);
require("./late.cjs");
