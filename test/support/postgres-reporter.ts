import type { Reporter, TestModule } from "vitest/node";

/** Says which PostgreSQL tests did not run. With `KEEPFOLD_TEST_REQUIRE_POSTGRES` set, that fails the run. */
export const postgresReporter: Reporter = {
  onTestRunEnd(modules: readonly TestModule[]) {
    const skipped = modules.flatMap((module) =>
      [...module.children.allTests("skipped")].filter(({ fullName }) => fullName.includes("PostgreSQL")),
    );
    const required = Boolean(process.env.KEEPFOLD_TEST_REQUIRE_POSTGRES);
    const served = Boolean(process.env.KEEPFOLD_TEST_POSTGRES);
    if (skipped.length > 0) {
      const files = new Set(skipped.map(({ module }) => `  ${module.relativeModuleId}`));
      console.log([`Skipped ${skipped.length} tests on PostgreSQL, in:`, ...files].join("\n"));
      if (!served) console.log("To run them, install PostgreSQL and use `npm run test:postgres`.");
    }
    if (required && (skipped.length > 0 || !served)) {
      console.error("Failed: KEEPFOLD_TEST_REQUIRE_POSTGRES is set, and the tests on PostgreSQL did not all run.");
      process.exitCode = 1;
    }
  },
};
