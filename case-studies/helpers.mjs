import assert from "node:assert/strict";
import { explore } from "hocket";

/** A loaded machine must not change a verdict. */
const patient = { ioTimeout: 60_000 };

/** Expects a failure whose message matches, and prints its story. */
export async function fails(t, message, body, options) {
  const error = await explore(body, { ...patient, ...options }).then(
    (report) => assert.fail(`no race was found: ${report.message}`),
    (error) => error,
  );
  if (!error.report?.failure) throw error;
  t.diagnostic(error.message);
  assert.match(error.report.failure.message, message);
}

/** Expects a green search, and prints what it covered. */
export async function holds(t, body, options) {
  const report = await explore(body, { ...patient, ...options });
  t.diagnostic(report.message);
  assert.match(report.verdict, /^(pass|bounded)$/);
}
