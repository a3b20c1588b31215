export default { test: { include: ["runners/vitest.mjs"], testTimeout: 120_000 } };
