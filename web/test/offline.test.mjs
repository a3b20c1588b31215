import assert from "node:assert/strict";
import { test } from "node:test";
import { host, setSource, settled, visit } from "./browser.mjs";
import { hello } from "./programs.mjs";

const page = await visit({ serviceWorkers: "allow" });
const { read } = host;

/** The same site as another release: new asset names, and a word changed in the page and in the script. */
function publishRelease(word) {
  host.read = async (path) => {
    if (path.startsWith("assets/") && !path.includes(`${word}/`)) throw new Error("gone with its release");
    const content = await read(path.replace(`${word}/`, ""));
    if (!/\.(html|js)$/.test(path)) return content;
    const text = content.toString().replaceAll('"Find bugs"', `"Find ${word}"`).replace("<title>", `<title>${word} `);
    return path.startsWith("assets/")
      ? text
      : text.replace(/assets\/(?=\w)/g, `assets/${word}/`).replace(/\bid:"/g, `id:"${word}`);
  };
}

function goOffline() {
  host.read = () => Promise.reject(Object.assign(new Error("offline"), { hangUp: true }));
}

async function works(word) {
  await page.goto(host.url);
  await settled(page);
  assert.equal(await page.getByRole("button", { name: `Find ${word}` }).count(), 1);
  await setSource(page, hello);
  assert.equal(await page.getByRole("log").textContent(), "hello\n");
}

test("after one visit, the page and the manual work offline", async () => {
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
  goOffline();
  await works("bugs");
  await page.getByRole("link", { name: "Manual" }).click();
  await page
    .getByRole("navigation")
    .getByRole("link", { name: /playground/i })
    .first()
    .click();
  await page.getByRole("heading", { name: "Limits" }).waitFor();
  await page.locator("main img").evaluate((picture) => picture.decode());
  await page.goto(page.url().replace(".html", ""));
  await page.getByRole("heading", { name: "Limits" }).waitFor();
});

test("a new release is used at the next visit, whole, and then works offline too", async () => {
  publishRelease("faults");
  await works("faults");
  assert.match(await page.title(), /^faults /);
  await page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing ?? registration.waiting ?? registration.active;
    while (worker.state !== "activated")
      await new Promise((changed) => worker.addEventListener("statechange", changed));
  });
  goOffline();
  await works("faults");
  assert.match(await page.title(), /^faults /);
});
