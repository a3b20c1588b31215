export default { test: { include: ["runners/late.cjs"] } };
