// A year of reports
//
// A report for every day of 2015 takes five minutes, and eight run at a time.
// The virtual clock tells at once how long that will take. To check the answer
// on real processes, scaled down: `hocket run --real --param seconds=0.1`.
import { dates, exec, now, param, pool, task } from "hocket";

const workers = param("workers", 8, { min: 1, max: 64 });
const seconds = param("seconds", 300, { min: 0, max: 600 });

function* report(day: string) {
  // A stand-in for the real command, such as ["./report.sh", day].
  const command = ["sh", "-c", 'sleep "$1" && echo "report for $2"', "report", seconds, day];
  const { stdout } = yield* exec(command, {
    simulate: { ms: seconds * 1000, stdout: `report for ${day}\n` },
  });
  return stdout.trim();
}

task(function* backfill() {
  const reports = yield* pool({ workers, attempts: 3 }).map(dates("2015-01-01", "2015-12-31"), report);
  console.log(`from "${reports[0]}" to "${reports.at(-1)}"`);
  console.log(`${reports.length} reports in ${(now() / 1000).toFixed(2)} s`);
});
