import { fill, h, refill } from "../dom.ts";
import { duration, plural } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import type { Trace } from "../trace/trace.ts";
import { addedFaults, type FaultKind, inflict, undoButton } from "./faults.ts";
import { flow } from "./flow.ts";
import { doneCount, isAbandoned, isDone, type Job, jobsAt, stateOf } from "./job.ts";
import { tasksTable, workersTable } from "./tables.ts";
import { fileChooser } from "./upload.ts";
import "./mapreduce.css";

const rowsShown = { few: 2, many: 24 };

/** The latest map/reduce job at the cursor: the tracker's tables, and the data at each stage. */
export function mount(root: HTMLElement, context: PanelContext): void {
  const { store } = context;
  const summary = h("b", {});
  const added = h("span", { class: "row" });
  const more = h("input", { type: "checkbox", onchange: () => draw() });
  const chooser = fileChooser(context, root);
  const body = h("div", {});
  const tools = h("span", { class: "row push" }, h("label", { class: "field" }, more, "More data"), chooser);
  root.classList.add("mapreduce");
  fill(root, h("div", { class: "row" }, summary, added, tools), body);

  function draw(): void {
    const { trace, cursor, files } = store.state;
    const jobs = jobsAt(trace, cursor);
    const job = jobs.at(-1);
    const own = Object.keys(files).join(", ");
    const removeFiles = own !== "" && undoButton(`input from ${own}`, () => store.set({ files: {} }));
    refill(added, [removeFiles, ...addedFaults(context)], root);
    chooser.hidden = Boolean(trace.header.real);
    body.classList.toggle("more", more.checked);
    summary.textContent = job ? progress(job, trace, cursor) : "";
    if (!job) {
      fill(body, h("p", { class: "empty" }, "No job has started yet. Step forward to see one."));
      return;
    }
    // The engine gives the visitor's faults to the first job only.
    const touchable = jobs.length === 1 && !trace.header.real;
    const onFault = (worker: number, kind: FaultKind) => inflict(context, job, worker, kind);
    const workers = workersTable(job, trace.timeAt(cursor), touchable ? onFault : undefined);
    refill(body, [workers, flow(job, more.checked ? rowsShown.many : rowsShown.few), tasksTable(job)], root);
  }
  context.watch(["trace", "cursor", "faults", "files"], draw);
}

function progress(job: Job, trace: Trace, cursor: number): string {
  const { map, reduce } = job.tasks;
  const skipped = map.reduce((sum, task) => sum + (task.counters?.skipped ?? 0), 0);
  const left = skipped > 0 ? `; ${plural(skipped, "bad record")} skipped` : "";
  const failed = [...map, ...reduce].find((task) => stateOf(task) === "failed");
  if (isDone(job)) return `${plural(map.length, "map")} and ${plural(reduce.length, "reduce")} done${left}`;
  const [phase, tasks] = doneCount(map) < map.length ? ["Mapping", map] : ["Reducing", reduce];
  const done = `${doneCount(tasks)} of ${tasks.length} done${left}`;
  if (isAbandoned(job, trace, cursor)) return `${failed ? `Failed in ${failed.name}` : "Stopped"}, with ${done}`;
  const barrier = tasks === map && reduce.length > 0 ? "; the reducers wait for all" : "";
  return `${phase} at ${duration(trace.timeAt(cursor) - job.start)}: ${done}${barrier}`;
}
