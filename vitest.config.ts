import { defineConfig } from "vitest/config";
import { postgresReporter } from "./test/support/postgres-reporter.js";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    reporters: ["default", postgresReporter],
  },
});
