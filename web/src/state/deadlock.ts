// Draws a deadlock: who waits for what, and who holds it.

import { taskStyle } from "../colors.ts";
import { type Child, h, svg } from "../dom.ts";
import { clip } from "../format.ts";
import type { Trace } from "../trace/trace.ts";
import { card } from "../views/parts.ts";

/** A task's id, or the negative of an object's. */
type Node = number;
type Graph = Map<Node, Node[]>;
interface Box {
  x: number;
  y: number;
  width: number;
}

const mostNodes = 16;
const boxHeight = 24;
const longestLabel = 14;

function waitGraph(trace: Trace): Graph {
  const graph: Graph = new Map();
  for (const { task, object, tasks } of trace.events("stuck")) {
    graph.set(task, object ? [-object] : tasks);
    if (object) graph.set(-object, tasks);
  }
  return graph;
}

/** Some cycle, in order; or nothing. Depth first, without recursion, since a chain can be long. */
function findCycle(graph: Graph): Node[] {
  const finished = new Set<Node>();
  for (const root of graph.keys()) {
    const path = [root];
    const onPath = new Set(path);
    while (path.length) {
      const node = path.at(-1) as Node;
      const next = graph.get(node)?.find((other) => !finished.has(other));
      if (next === undefined) finished.add(path.pop() as Node);
      else if (onPath.has(next)) return path.slice(path.indexOf(next));
      else onPath.add(next) && path.push(next);
    }
  }
  return [];
}

export function deadlockCard(trace: Trace): Child {
  const graph = waitGraph(trace);
  if (graph.size === 0) return false;
  const cycle = findCycle(graph);
  const all = cycle.length ? cycle : [...new Set([...graph].flat(2))];
  const nodes = all.slice(0, mostNodes);
  const nameOf = (node: Node) => (node > 0 ? trace.taskName(node) : trace.objectName(-node));
  const labelOf = (node: Node) => shorten(nameOf(node), nodes.map(nameOf));
  const height = nodes.length <= 2 ? 70 : 90 + nodes.length * 14;
  const boxes = new Map(
    nodes.map((node, place): [Node, Box] => {
      const angle = 2 * Math.PI * (place / nodes.length) - (nodes.length <= 2 ? Math.PI : Math.PI / 2);
      const [x, y] = [180 + 122 * Math.cos(angle), height / 2 + (height / 2 - 16) * Math.sin(angle)];
      return [node, { x, y, width: labelOf(node).length * 6.6 + 18 }];
    }),
  );
  const edges = nodes.flatMap((from) =>
    (graph.get(from) ?? []).filter((to) => boxes.has(to)).map((to): [Node, Node] => [from, to]),
  );
  const words = edges.map(([from, to]) => `${nameOf(from)} ${from > 0 ? "waits for" : "is held by"} ${nameOf(to)}`);
  const picture = svg(
    "svg",
    { class: "deadlock", viewBox: `0 0 360 ${height}`, role: "img", "aria-label": words.join("; ") },
    ...edges.map(([from, to]) =>
      arrow(boxes.get(from) as Box, boxes.get(to) as Box, from > 0, nodes.length <= 2 && cycle.length > 0),
    ),
    ...[...boxes].map(([node, { x, y, width }]) =>
      svg(
        "g",
        node > 0 ? { class: "task", style: taskStyle(node) } : {},
        svg("rect", { x: x - width / 2, y: y - boxHeight / 2, width, height: boxHeight, rx: node > 0 ? 12 : 4 }),
        svg("text", { x, y: y + 4 }, labelOf(node)),
        svg("title", {}, nameOf(node)),
      ),
    ),
  );
  const cut = all.length > mostNodes ? ` Only the first ${mostNodes} are drawn.` : "";
  const caption = cycle.length
    ? "Red arrows say “waits for”; dashed ones say “is held by”."
    : "No cycle: nobody is left who could wake these tasks.";
  return card(cycle.length ? "Deadlock cycle" : "Deadlock", picture, h("p", { class: "hint" }, caption + cut));
}

/** Cuts a name to fit its box. If others would be cut to the same text, it shows the part where they differ. */
function shorten(name: string, all: string[]): string {
  const alike = all.filter((other) => other !== name && clip(other, longestLabel) === clip(name, longestLabel));
  if (alike.length === 0) return clip(name, longestLabel);
  const parting = (other: string) => [...name, ""].findIndex((letter, place) => letter !== [...other][place]);
  const from = Math.min(Math.max(...alike.map(parting)) - 4, name.length - (longestLabel - 5));
  return clip(`${name.slice(0, 4)}…${name.slice(from)}`, longestLabel);
}

/** From the edge of one box to the edge of the other. With `aside`, it leaves room for the arrow back. */
function arrow(from: Box, to: Box, waits: boolean, aside: boolean): SVGElement {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const inset = ({ width }: Box) =>
    3 + Math.min(width / 2 / Math.abs(Math.cos(angle)), boxHeight / 2 / Math.abs(Math.sin(angle)));
  const end = Math.hypot(to.x - from.x, to.y - from.y) - inset(to);
  const transform = `translate(${from.x} ${from.y}) rotate(${(angle * 180) / Math.PI}) translate(0 ${aside ? -6 : 0})`;
  return svg(
    "g",
    { class: waits ? "waits" : "held", transform },
    svg("line", { x1: inset(from), x2: end - 5 }),
    svg("path", { d: `M${end} 0l-7 -4v8z` }),
  );
}
