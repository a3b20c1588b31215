import assert from "node:assert/strict";
import { test } from "node:test";
import { openExample, press, setSource, settled, visit } from "./browser.mjs";
import { doing, hello, race } from "./programs.mjs";

const page = await visit();
const editor = page.getByRole("textbox", { name: "Task file" });
const log = page.getByRole("log");
const printed = async () => (await log.textContent()).trimEnd();

test("the contract's names and roles are each on the page once", async () => {
  assert.equal(await page.getByRole("button", { name: "Run" }).count(), 1);
  assert.equal(await page.getByRole("status").count(), 1);
  assert.equal(await log.count(), 1);
});

test("output is what the program printed, coloured by task", async () => {
  await setSource(page, race);
  assert.equal(await printed(), "ann saw 0\nbob saw 1");
  const colors = await log.locator("div").evaluateAll((lines) => lines.map((line) => getComputedStyle(line).color));
  assert.equal(new Set(colors).size, 2);
});

test("typing reruns the program, and so does the shortcut", async () => {
  await setSource(page, hello);
  await editor.press("ControlOrMeta+End");
  await page.keyboard.insertText(`console.log("top");`);
  await settled(page);
  assert.equal(await printed(), "top\nhello");
  await press(page, "Go to the start");
  await editor.press("ControlOrMeta+Enter");
  await settled(page);
  assert.equal(await page.getByLabel("Position").inputValue(), "1");
  assert.match(await editor.innerText(), /"top"\);$/);
});

test("errors are shown at their line, until they are mended", async () => {
  for (const broken of ["const = 1;", "null.x;"]) {
    assert.match(await setSource(page, doing(broken)), /:3/);
    assert.equal(await page.locator(".cm-line:has(.problem-word.error)").innerText(), broken);
    assert.equal(await page.locator(".problem-note").count(), 1);
    assert.equal(await printed(), "");
  }
  await setSource(page, hello);
  assert.equal(await page.locator(".problem-note").count(), 0);
});

test("a misspelt import is marked in the import", async () => {
  await setSource(page, `import { task,\n  slepe } from "hocket";\ntask(() => slepe(1));`);
  assert.equal(await page.locator(".cm-line:has(.problem-word.error)").innerText(), `  slepe } from "hocket";`);
});

test("each parameter gets a control that reruns the program", async () => {
  const source = `import { param } from "hocket";
console.log(param("size", 2, { min: 1, max: 9 }), param("loud", false), param("who", "ann"));`;
  await setSource(page, source);
  await page.getByRole("slider", { name: "size" }).press("ArrowRight");
  await page.getByLabel("loud").check();
  await page.getByLabel("who").fill("bob");
  await settled(page);
  assert.equal(await printed(), "3 true bob");
  await setSource(page, source.replace("2", "7"));
  assert.equal(await printed(), "7 true bob");
});

test("a slider over a wide range is logarithmic", async () => {
  await setSource(page, `import { param } from "hocket";\nconsole.log(param("jobs", 1000, { min: 10, max: 1e6 }));`);
  for (const [key, value] of [
    ["ArrowRight", "1300"],
    ["End", "1000000"],
  ]) {
    await page.getByRole("slider", { name: "jobs" }).press(key);
    await settled(page);
    assert.equal(await printed(), value);
  }
});

test("completion imports a name, offers its members, and hover explains them", async () => {
  await setSource(page, hello);
  await editor.press("ControlOrMeta+End");
  await page.keyboard.type("const gate = semaph");
  await page.getByRole("option", { name: /^semaphore/ }).click();
  await page.keyboard.type("(1); gate.");
  await page.getByRole("option", { name: "acquire" }).waitFor();
  assert.deepEqual(await page.locator(".cm-completionLabel").allInnerTexts(), ["acquire", "name", "release", "with"]);
  assert.match(await editor.innerText(), /^import \{ task, semaphore \} from "hocket"/);
  await page.keyboard.press("Escape");
  await editor.locator(".code-call", { hasText: "semaphore" }).hover();
  assert.match(await page.locator(".cm-tooltip-hover .help").innerText(), /semaphore\(permits: number.*permits free/s);
});

test("a program's text never becomes markup", async () => {
  const markup = "<img src=x id=injected>";
  await setSource(
    page,
    `import { param, shared, task } from "hocket";
const text = "${markup}";
shared(text, text);
param(text, text);
task(function* () { console.log(text); throw new Error(text); }, { name: text });`,
  );
  assert.equal(await printed(), markup);
  await press(page, "Find bugs");
  assert.ok((await settled(page)).includes(markup));
  assert.equal(await page.locator("#injected").count(), 0);
});

test("the draft survives a reload, and opening an example keeps it in the gallery", async () => {
  await setSource(page, doing(`console.log("mine");`));
  await page.reload();
  await settled(page);
  assert.equal(await printed(), "mine");

  await press(page, "Examples");
  const other = await page.locator("[data-example]").nth(1).getAttribute("data-example");
  await press(page, "Close");
  await openExample(page, other);
  assert.notEqual(await printed(), "mine");
  await press(page, "Examples");
  await page.locator("section", { hasText: "Your drafts" }).getByRole("button").first().click();
  await settled(page);
  assert.equal(await printed(), "mine");
});

test("Enter completes a name that is begun, and makes a new line after a whole one", async () => {
  for (const [typed, expected] of [
    ["semaph", /\nsemaphore!$/],
    ["sleep", /{ sleep }.*\nsleep\n!$/s],
    ["yield", /^yield\n!$/],
  ]) {
    await setSource(page, " ");
    await page.keyboard.press("Escape");
    await editor.press("ControlOrMeta+a");
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: typed }).first().waitFor();
    // The list ignores keys for its first 75 ms.
    await page.waitForTimeout(150);
    await page.keyboard.press("Enter");
    await page.keyboard.type("!");
    assert.match((await page.locator(".cm-line").allTextContents()).join("\n"), expected);
  }
});
