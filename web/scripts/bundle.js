// Bundles the TypeScript and the styles.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import { root } from "./tools.js";

/** The crate's binaries. */
export const MODULES = ["page", "desk", "engine"];
const YEW_PROPERTIES = ["listener_id", "subtree_id", "subtree_cache_key"];

const absWorkingDir = join(root, "web");

/** @param {string} outdir Has what wasm-bindgen made of each module. */
export async function bundle(outdir) {
  await build({
    absWorkingDir,
    entryPoints: {
      main: "js/main.ts",
      host: "js/host.ts",
      worker: "js/worker.ts",
      live: "js/live.ts",
      manual: "js/manual.ts",
      plimsoll: "js/api.ts",
      style: "css/style.css",
    },
    // These are wasm-bindgen's. They import host.js, so that and the chunks stay beside them.
    external: ["./page.js", "./desk.js", "./engine.js"],
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2022",
    minify: true,
    logLevel: "warning",
  });

  for (const name of MODULES) {
    await build({
      entryPoints: [join(outdir, `${name}.js`)],
      outdir,
      allowOverwrite: true,
      format: "esm",
      target: "es2022",
      minify: true,
      logLevel: "error",
      // Yew numbers its listeners in properties of the elements. Under one name, each module would call the other's.
      mangleProps: /^__yew_/,
      mangleCache: Object.fromEntries(YEW_PROPERTIES.map((key) => [`__yew_${key}`, `__${name}_${key}`])),
    });
  }

  const source = readFileSync(join(absWorkingDir, "js/api.ts"), "utf8");
  writeFileSync(join(outdir, "plimsoll.d.ts"), ts.transpileDeclaration(source, {}).outputText);
}
