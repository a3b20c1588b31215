// The browser and the command line give the same trace, byte for byte.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { hocket, openFile, save, scratch, visit } from "./browser.mjs";
import { root } from "./host.mjs";

process.env.TZ = "America/Los_Angeles";
const page = await visit({ timezoneId: "Asia/Kathmandu", locale: "tr-TR" });

async function compare(name, source) {
  await writeFile(join(scratch, name), source);
  const [native] = await Promise.all([hocket("run", name, "--trace", "native.trace"), openFile(page, name, source)]);
  assert.ok(native.status <= 1, native.stderr);
  assert.equal(await save(page, "Save trace"), await readFile(join(scratch, "native.trace"), "utf8"));
  return native.stdout;
}

const examples = (await readdir(join(root, "examples"), { recursive: true })).filter(
  (path) => /^[^/]+\/[^/]+\.ts$/.test(path) && existsSync(join(root, "examples", dirname(path), "order.txt")),
);

test("the gallery has every example", async () => {
  await page.getByRole("button", { name: "Examples" }).click();
  assert.equal(await page.locator(".tile:not(:has(.badge)) [data-example]").count(), examples.length);
  await page.keyboard.press("Escape");
});

for (const path of examples) {
  test(path, async () => compare(basename(path), await readFile(join(root, "examples", path))));
}

test("floating point", async () => {
  const printed = await compare(
    "maths.js",
    `import { random } from "hocket";
const unary = ["exp", "expm1", "log", "log2", "log10", "log1p", "sinh", "cosh", "tanh", "sin", "cos", "tan", "atan", "cbrt"];
for (let i = 0; i < 200; i++) {
  const x = random() * 20, y = random() * 9 - 3;
  let z = x;
  z **= y;
  console.log(Math.pow(x, y), x ** y, z, Math.hypot(x, y), random.exp(x), ...unary.map((name) => Math[name](x)));
}`,
  );
  assert.equal(printed.trimEnd().split("\n").length, 200);
});

test("dates, in two other time zones", async () => {
  const printed = await compare(
    "dates.js",
    `import { sleep, task } from "hocket";
task(function* () {
  yield* sleep(90_000_000);
  console.log(new Date(2024, 2, 10, 2, 30).toISOString());
  for (const date of [new Date(), new Date("2024-03-10T02:30"), new Date(1e12)]) {
    console.log(date, String(date), date.toLocaleString(), date.getHours(), date.getTimezoneOffset(), Date.now());
  }
});`,
  );
  assert.match(printed, /^2024-03-10T02:30:00.000Z\n/);
});

test("a file with a byte-order mark, CRLF and accents", async () => {
  assert.equal(await compare("windows.ts", '\uFEFFconst a = "café";\r\nconsole.log(a + `\r\n☕`);'), "café\n☕\n");
});
