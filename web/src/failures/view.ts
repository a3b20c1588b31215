import { type Child, h, refill } from "../dom.ts";
import { clip, count, duration, plural } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import { isFailure, losses, type Trouble, tallyOf, troublesOf } from "../trace/failures.ts";
import "./failures.css";

const pageSize = 200;
const longestName = 200;

/** What went wrong in a real run. Each entry leads to its place on the timeline. */
export function mount(root: HTMLElement, { store, watch }: PanelContext): void {
  let troubles: Trouble[] = [];
  let shown = pageSize;

  function entry(trouble: Trouble, place: number): HTMLElement {
    const { trace, cursor, selected } = store.state;
    const { start, end, fate, name, job } = trouble;
    const onclick = () => {
      store.seek(trace.stepOf(end));
      store.set({ axis: "time", spotlight: { first: start, last: end } });
    };
    const current = selected && cursor === trace.stepOf(end) && "true";
    const neighbour = troubles[place + 1] ?? troubles[place - 1];
    return h(
      "li",
      {},
      h(
        "button",
        { type: "button", class: "entry", "data-key": end, "aria-current": current, onclick },
        h("span", { class: isFailure(trouble) ? "badge bad" : "badge warn" }, losses.get(fate) ?? fate),
        h("span", {}, job > 0 && `job ${job}: `, h("code", { title: name }, shorten(name, neighbour?.name ?? ""))),
        h("span", {}, clip(detailOf(trouble), 300)),
        h("span", { class: "hint" }, `at ${duration(trace.at.get(end))}`),
      ),
    );
  }

  function more(): Child {
    const onclick = () => {
      shown += pageSize;
      draw();
    };
    const label = `Show more of the other ${count(troubles.length - shown)}`;
    return (
      troubles.length > shown && h("button", { type: "button", class: "small", "data-key": "more", onclick }, label)
    );
  }

  function draw(): void {
    const title = h("h3", { class: "heading" }, tallyOf(troubles));
    refill(root, [title, h("ol", { class: "failures" }, ...troubles.slice(0, shown).map(entry)), more()]);
  }

  watch(["trace"], ({ trace }) => {
    troubles = troublesOf(trace);
    shown = pageSize;
  });
  watch(["cursor"], draw);
}

function detailOf({ fate, text, times }: Trouble): string {
  const cause = text && `: ${text}`;
  if (fate === "skipped") return `${plural(times, "bad record")}; the first${cause}`;
  if (fate === "retried") return `succeeded after ${plural(times, "failed attempt")}${cause}`;
  return times > 1 ? `${plural(times, "attempt")}; the last${cause}` : text;
}

/** Cuts a long name down to its start and the part where it differs from `other`. */
function shorten(name: string, other: string): string {
  if (name.length <= longestName) return name;
  let parting = 0;
  while (parting < name.length && name[parting] === other[parting]) parting++;
  const head = longestName / 4;
  const from = Math.min(parting - head, name.length - (longestName - head));
  return clip(from > head ? `${name.slice(0, head - 1)}…${name.slice(from)}` : name, longestName);
}
