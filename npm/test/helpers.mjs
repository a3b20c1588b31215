import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { explore } from "hocket";

export const checkout = process.env.HOCKET_CHECKOUT;

/** Gives the error that a search rejects with. */
export const rejection = (body, options) =>
  explore(body, options).then(
    (report) => assert.fail(`the search resolved: ${report.message}`),
    (error) => error,
  );

export const failure = async (body, options) => {
  const error = await rejection(body, options);
  assert.equal(error.report?.verdict, "failure", error.stack);
  return error.report.failure;
};

/** Asserts that a search ends with a message, and without a verdict. */
export async function refused(message, body, options) {
  const error = await rejection(body, options);
  assert.match(error.message, message);
  assert.equal(error.report, undefined);
  return error;
}

/** The outcomes of a search that covers every schedule. */
export async function outcomes(body, options) {
  const report = await explore(body, { exhaustive: true, ...options });
  assert.equal(report.verdict, "pass");
  return report.outcomes.map((outcome) => outcome.value);
}

/** Runs Node as if from a shell, and not as a child of this test runner. */
export function node(args, { env, cwd } = {}) {
  const { NODE_TEST_CONTEXT: _, ...inherited } = process.env;
  const options = { cwd, env: { ...inherited, NO_COLOR: "1", ...env }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  return { status, stdout, output: stdout + stderr };
}
