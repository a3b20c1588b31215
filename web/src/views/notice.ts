import { h, prose } from "../dom.ts";
import { iconButton } from "./icons.ts";

/** Tells of a problem that is not the program's, until it is dismissed or the next one comes. */
export function notify(message: string): void {
  document.querySelector(".notice")?.remove();
  const dismiss = iconButton("close", "Dismiss", { onclick: () => notice.remove() });
  const notice = h("div", { class: "notice", role: "alert" }, h("p", {}, ...prose(message)), dismiss);
  document.body.append(notice);
}
