// Runs the crate's own tests in headless Chromium, through ChromeDriver.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, root, run } from "./tools.js";

const args = [
  "disable-gpu",
  "disable-quic",
  "disable-background-networking",
  "disable-component-update",
  "disable-sync",
];
const capabilities = join(root, "target/webdriver.json");
mkdirSync(join(root, "target"), { recursive: true });
writeFileSync(capabilities, JSON.stringify({ "goog:chromeOptions": { binary: chromium(), args } }));

run("cargo", ["test", "-p", "plimsoll-web", "--target", "wasm32-unknown-unknown"], {
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: "wasm-bindgen-test-runner",
  CHROMEDRIVER: process.env.CHROMEDRIVER ?? "chromedriver",
  WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
  WASM_BINDGEN_TEST_TIMEOUT: "300",
});
