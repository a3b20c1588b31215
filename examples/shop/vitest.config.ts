export default { test: { globalSetup: "./postgres.ts" } };
