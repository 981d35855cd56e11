// Builds the playground in dist/: `node build.js [--quick]`. A quick build is not optimised, so it is large and slow.

import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { bundle, MODULES } from "./bundle.js";
import { root, run, which } from "./tools.js";

const WASM = "wasm32-unknown-unknown";
/** What other steps put in dist/. */
const NOT_OURS = ["docs", "schemas", "plimsoll-policy.wasm"];

// These take five times as long as one `-Os`, to save a hundredth. That is worth it only for the module that is loaded first.
const THOROUGH = ["--flatten", "--rereloop", "-Os", "-Os", "--gufa", "-Os", "--flatten", "--rereloop", "-Os", "-Os"];

// It is the gzipped size that counts, and gzip does best where like functions stand unchanged side by side.
const OPTIONS = [
  "--zero-filled-memory",
  // The lowest addresses are the far end of Rust's stack.
  "--low-memory-unused",
  "--skip-pass=memory-packing",
  "--skip-pass=inlining-optimizing",
  "--skip-pass=merge-similar-functions",
  "--skip-pass=code-folding",
  "--skip-pass=local-cse",
  "--reorder-functions-by-name",
  "--strip-debug",
  "--strip-producers",
];

// The data comes after the stack. With 768 KB in place of 1 MB its addresses take three bytes each, and not four.
const SMALLER_STACK = "-Clink-arg=-zstack-size=786432";

const WEB = ["--package=plimsoll-web", `--target=${WASM}`];
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** Gives the folder that has the modules. */
function compileQuickly() {
  run("cargo", ["build", ...WEB], { CARGO_PROFILE_DEV_DEBUG: "false", CARGO_INCREMENTAL: "0" });
  return join(target, WASM, "debug");
}

/** Gives the folder that has the modules. The page is loaded first, so it leaves out what only the other two run. */
function compileSmall() {
  run("cargo", ["rustc", ...WEB, "--profile=web", "--bin=page", "--no-default-features", "--", SMALLER_STACK]);
  run("cargo", ["build", ...WEB, "--profile=web", "--bin=desk", "--bin=engine"]);
  return join(target, WASM, "web");
}

/** @param {string} folder */
function shrink(folder) {
  if (!which("wasm-opt") && process.env.CI !== "true") {
    console.warn("wasm-opt is not on PATH, so the playground is larger than a release's");
    return;
  }
  for (const name of MODULES) {
    const module = join(folder, `${name}_bg.wasm`);
    run("wasm-opt", [...(name === "page" ? THOROUGH : ["-Os"]), ...OPTIONS, module, "-o", module]);
  }
}

/**
 * dist/ may be being served, so it changes only once all the new files are ready.
 * @param {string} staged
 */
function publish(staged) {
  const dist = join(root, "dist");
  const names = readdirSync(staged);
  for (const name of names) renameSync(join(staged, name), join(dist, name));
  const stale = readdirSync(dist).filter((name) => !names.includes(name) && !NOT_OURS.includes(name));
  for (const name of stale) rmSync(join(dist, name), { recursive: true });
}

const isQuick = process.argv.includes("--quick");
const compiled = isQuick ? compileQuickly() : compileSmall();

const staged = join(root, "dist/.staged");
rmSync(staged, { recursive: true, force: true });
mkdirSync(staged, { recursive: true });
for (const name of MODULES) {
  run("wasm-bindgen", ["--target=web", "--no-typescript", "--out-dir", staged, join(compiled, `${name}.wasm`)]);
}
if (!isQuick) shrink(staged);
await bundle(staged);
for (const name of ["index.html", "icon.svg"]) copyFileSync(join(root, "web", name), join(staged, name));
publish(staged);
