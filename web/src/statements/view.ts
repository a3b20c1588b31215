import { taskStyle } from "../colors.ts";
import { type Child, h, refill } from "../dom.ts";
import { plural } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import type { State } from "../store.ts";
import { placeOf } from "../trace/describe.ts";
import { describeLockWait, type Statement, statementsOf } from "../trace/statements.ts";
import type { Trace } from "../trace/trace.ts";
import { andMore, tinted } from "../views/parts.ts";
import "./statements.css";

const mostRows = 500;

/** One thing that happened to a statement. A wait, or a reply that comes late, puts its result on a row of its own. */
interface Row {
  statement: Statement;
  event: number;
  part: "statement" | "after a wait" | "late reply";
}

/** The statements in the order that the servers took them, in a column for each request. */
export function mount(root: HTMLElement, { store, watch }: PanelContext): void {
  watch(["trace", "cursor"], draw);

  function draw({ trace, cursor, selected }: State): void {
    if (!trace.onServices) return;
    const { all, transactions } = statementsOf(trace);
    const every = rowsOf(trace, all.values());
    const rows = every.slice(0, mostRows);
    const senders = [...new Set(rows.map(({ statement }) => statement.sender))];
    const current = selected && rows.findLast(({ event }) => trace.stepOf(event) <= cursor);
    const severalServers = new Set([...all.values()].map(({ protocol }) => protocol)).size > 1;

    const cell = (row: Row, sender: Statement["sender"]) => {
      const inTransaction = transactions.some(
        ({ first, last }) =>
          first.sender === sender && first.arrived <= row.event && (!last || row.event <= last.answered),
      );
      const attributes = { class: inTransaction && "in-transaction", style: taskStyle(sender?.tint ?? 0) };
      if (row.statement.sender !== sender) return h("td", attributes);
      const button = {
        type: "button",
        class: "entry",
        title: placeOf(trace, row.statement.arrived),
        "data-key": row.event,
        "aria-current": row === current && "step",
        onclick: () => store.seek(trace.stepOf(row.event)),
      };
      return h("td", attributes, h("button", button, ...contentOf(row, severalServers)));
    };
    const head = h("tr", {}, ...senders.map((sender) => h("th", { scope: "col" }, sender && tinted(sender))));
    const body = rows.map((row) => h("tr", {}, ...senders.map((sender) => cell(row, sender))));
    const table = h(
      "table",
      { class: "statements", "aria-label": plural(all.size, "statement") },
      h("thead", {}, head),
      h("tbody", {}, ...body),
    );
    refill(root, [table, andMore(every.length, mostRows)]);
    const marked = root.querySelector<HTMLElement>("[aria-current]")?.closest("tr");
    if (marked) root.scrollTop = marked.offsetTop - root.clientHeight / 2 + marked.offsetHeight;
  }
}

function rowsOf(trace: Trace, statements: Iterable<Statement>): Row[] {
  const rows: Row[] = [];
  for (const statement of statements) {
    const { arrived, answered, replied, waits } = statement;
    rows.push({ statement, event: arrived, part: "statement" });
    if (waits.length > 0 && answered >= 0) rows.push({ statement, event: answered, part: "after a wait" });
    else if (replied >= 0 && trace.stepOf(replied) > trace.stepOf(arrived) + 1)
      rows.push({ statement, event: replied, part: "late reply" });
  }
  return rows.sort((a, b) => a.event - b.event);
}

function contentOf({ statement, part }: Row, withServer: boolean): Child[] {
  const { text, verb, protocol, result, failed, waits } = statement;
  const outcome = result !== "" && h("code", { class: failed ? "result failed" : "result" }, `→ ${result}`);
  if (part === "late reply") return [h("span", { class: "hint" }, `only now gets the reply of its ${verb}`)];
  if (part === "after a wait") return [h("span", { class: "hint" }, `its ${verb} goes on`), outcome];
  const blocks = waits.map((wait) => h("span", { class: "badge bad" }, describeLockWait(wait)));
  return [
    withServer && h("span", { class: "badge" }, protocol),
    h("code", {}, text),
    ...(blocks.length ? blocks : [outcome]),
  ];
}
