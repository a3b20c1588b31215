import { type Child, h } from "../dom.ts";
import { iconButton } from "./icons.ts";

/** Opens a modal dialog, which is thrown away when it closes. */
export function openDialog(title: string, kind: string, ...content: Child[]): HTMLDialogElement {
  const close = () => dialog.close();
  const dialog: HTMLDialogElement = h(
    "dialog",
    {
      class: kind,
      "aria-label": title,
      onclose: () => dialog.remove(),
      onmousedown: (event) => event.target === dialog && close(),
    },
    h("div", { class: "dialog-head" }, h("h2", {}, title), iconButton("close", "Close", { onclick: close })),
    h("div", { class: "dialog-body" }, ...content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
