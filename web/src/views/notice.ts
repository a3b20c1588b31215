import { h, prose } from "../dom.ts";
import { iconButton } from "./icons.ts";

/** Tells of a problem that is not the program's, until the visitor dismisses it or goes on to something else. */
export function notify(message: string): void {
  dismissNotice();
  const dismiss = iconButton("close", "Dismiss", { onclick: () => notice.remove() });
  const notice = h("div", { class: "notice", role: "alert" }, h("p", {}, ...prose(message)), dismiss);
  document.body.append(notice);
}

export function dismissNotice(): void {
  document.querySelector(".notice")?.remove();
}
