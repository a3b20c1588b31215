import type { App } from "../app.ts";
import { embedded, load, save } from "../documents/storage.ts";
import { h } from "../dom.ts";
import { messageOf } from "../format.ts";
import { openGlossary } from "./glossary.ts";
import { iconButton } from "./icons.ts";
import { notify } from "./notice.ts";

/** Says what Hocket is for, until the visitor has closed it once. */
export function welcome(app: App): HTMLElement {
  const close = () => {
    element.hidden = true;
    save("welcomed", true);
  };
  const element = h(
    "section",
    { class: "welcome", "aria-label": "Welcome", hidden: embedded || load("welcomed") },
    h(
      "p",
      {},
      h("strong", {}, "Hocket finds races in concurrent JavaScript."),
      " It runs your code in every order that calls, replies and timers can take, and shows the one that fails.",
    ),
    h("button", { type: "button", class: "small", onclick: () => startTutorial(app) }, "Two-minute tutorial"),
    h("button", { type: "button", class: "quiet small", onclick: () => openGlossary() }, "Glossary"),
    iconButton("close", "Hide the welcome", { onclick: close }),
  );
  return element;
}

export function startTutorial(app: App): void {
  import("../tutorial/view.ts").then(
    ({ openTutorial }) => openTutorial(app),
    (error) => notify(`The tutorial could not be loaded (${messageOf(error)}). Check the connection.`),
  );
}
