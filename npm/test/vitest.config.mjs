export default { test: { include: ["runners/vitest.ts"], testTimeout: 60_000 } };
