import { defineConfig } from "@playwright/test";
import { headlessChromium } from "./scripts/tools.js";

export default defineConfig({
  projects: [
    { name: "tests", testMatch: "tests/*.test.ts" },
    { name: "packages", testMatch: "tests/*.release.ts" },
    { name: "first-run", testMatch: "tests/*.first-run.ts" },
    { name: "bench", testMatch: "tests/*.bench.ts" },
  ],
  // Limits for a hang, not for a slow machine.
  timeout: 300_000,
  expect: { timeout: 30_000 },
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1360, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath: headlessChromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
});
