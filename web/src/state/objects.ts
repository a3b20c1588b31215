// The cards for shared values, locks, channels and workers.

import { taskStyle } from "../colors.ts";
import { type Child, h } from "../dom.ts";
import { clip, count } from "../format.ts";
import { laneName, occupant } from "../trace/describe.ts";
import type { ObjectState, Snapshot } from "../trace/snapshot.ts";
import type { ObjectRecord, Trace } from "../trace/trace.ts";
import { andMore, card, chip, firstOf } from "../views/parts.ts";

const mostObjects = 40;
const mostItems = 12;

interface Subject {
  trace: Trace;
  object: ObjectRecord;
  state: ObjectState;
  /** The first event of the selected step. */
  since: number;
}

const cardsByType: [title: string, types: string[], describe: (subject: Subject) => Child[]][] = [
  ["Shared values", ["shared"], value],
  ["Locks", ["mutex", "semaphore", "condition"], holders],
  ["Channels", ["channel", "socket"], contents],
  ["Workers", [], workers],
];

export function objectCards(trace: Trace, now: Snapshot, since: number): Child[] {
  const waiters = Map.groupBy(now.waiting, (task) => trace.object.get(now.tasks.get(task)?.change ?? 0));
  const groups = Map.groupBy(now.objects.keys(), (id) => {
    const object = trace.objects.get(id) as ObjectRecord;
    return cardsByType.find(([, types]) => (types.length ? types.includes(object.type) : object.lanes.size));
  });
  return cardsByType.map((kind) => {
    const [title, , describe] = kind;
    const ids = groups.get(kind);
    if (!ids) return false;
    const rows = ids.slice(0, mostObjects).map((id) => {
      const object = trace.objects.get(id) as ObjectRecord;
      const waiting = waiters.get(id) ?? [];
      const own = describe({ trace, object, state: now.objects.get(id) as ObjectState, since });
      const queue =
        waiting.length && describe !== workers ? [hint("waiting"), ...chips(trace, waiting, waiting.length)] : [];
      const all = own.length + queue.length ? [...own, ...queue] : [hint("nobody waits")];
      return h(
        "tr",
        {},
        h("th", { scope: "row" }, clip(object.name, 40)),
        h("td", {}, h("div", { class: "row" }, ...all)),
      );
    });
    return card(title, h("table", { class: "data" }, h("tbody", {}, ...rows)), andMore(ids.length, mostObjects));
  });
}

/** The first few of `total` tasks. */
export function chips(trace: Trace, tasks: number[], total: number, none = ""): Child[] {
  if (total === 0) return [hint(none)];
  return [...tasks.slice(0, mostItems).map((task) => chip(trace, task)), andMore(total, mostItems)];
}

function hint(text: string): HTMLElement {
  return h("span", { class: "hint" }, text);
}

function value({ trace, state, since }: Subject): Child[] {
  const { kind, text, task } = trace.event(state.value);
  const changed = kind === "set" && state.value >= since;
  return [
    h("code", { class: changed ? "value changed" : "value" }, clip(text, 300)),
    kind === "set" && hint(`set by ${trace.taskName(task)} in turn ${count(trace.stepOf(state.value))}`),
  ];
}

function holders({ trace, object, state }: Subject): Child[] {
  if (object.type === "condition") return [];
  const held = state.holders.size
    ? [hint("held by"), ...chips(trace, firstOf(state.holders.keys(), mostItems), state.holders.size)]
    : [];
  if (object.type === "semaphore") return [h("span", {}, `${count(state.permits)} free`), ...held];
  return held.length ? held : [hint("free")];
}

function contents({ trace, object, state }: Subject): Child[] {
  const { sends, front } = state.messages;
  const length = sends.length - front;
  const items = sends
    .slice(front, front + mostItems)
    .map((send) =>
      h("code", { class: "value item", style: taskStyle(trace.task.get(send)) }, clip(trace.text.get(send), 40)),
    );
  const fullness = object.size ? `${count(length)} of ${count(object.size)}` : length ? "" : "empty";
  return [
    ...items,
    andMore(length, mostItems),
    hint([fullness, state.closed ? "closed" : ""].filter(Boolean).join(", ")),
  ];
}

function workers({ trace, object, state }: Subject): Child[] {
  const busy = [...state.busy]
    .sort(([a], [b]) => a - b)
    .slice(0, mostItems)
    .map(([lane, index]) =>
      h(
        "span",
        { class: "chip", style: taskStyle(trace.task.get(index) || lane), title: laneName(trace, object.id, lane) },
        clip(occupant(trace, index), 32),
      ),
    );
  const gauges = firstOf(state.gauges, mostItems).map(([name, level]) => `, ${name} ${count(level)}`);
  return [...busy, hint(`${count(state.busy.size)} busy${gauges.join("")}`)];
}
