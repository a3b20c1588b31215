import type { App } from "../app.ts";
import { recordingNamed } from "../documents/recordings.ts";
import { h, refill } from "../dom.ts";
import { messageOf } from "../format.ts";
import { notify } from "./notice.ts";

const serverNames: Record<string, string> = { postgres: "PostgreSQL", mysql: "MySQL", redis: "Redis" };

/** In place of the settings: that the trace was recorded on real servers, and the way to a race's fix. */
export function recordingBar({ store, workspace }: App): HTMLElement {
  const bar = h("div", { class: "settings recording", role: "group", "aria-label": "Recording" });
  store.watch(["recorded", "trace"], ({ recorded, trace, example }) => {
    bar.hidden = !recorded;
    if (!recorded) return;
    const servers = [...trace.events("object")].flatMap(({ text }) => serverNames[text] ?? []);
    const where = [...new Set(servers)].sort().join(" and ") || "real services";
    const recording = recordingNamed(example);
    const onclick = () => workspace.openRecording(recording?.other ?? "").catch((error) => notify(messageOf(error)));
    refill(bar, [
      h("span", { class: "badge" }, recording?.fixed ? "recorded fix" : "recorded"),
      h(
        "p",
        { class: "hint" },
        `A trace from ${where}${recording?.fixed ? ", with FIXED set" : ""}. The page has no database; the npm package runs this file.`,
      ),
      recording &&
        h(
          "button",
          { type: "button", class: "primary", "data-key": "other", onclick },
          recording.fixed ? "Show the race" : "Show the fix",
        ),
    ]);
  });
  return bar;
}
