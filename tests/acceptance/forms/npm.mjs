// Checks and fixes many folders with the JavaScript API of a built site: `node npm.mjs SITE`.
// Standard input has each case's files by its name, and standard output gets what came of each.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const site = process.argv[2];
const { load } = await import(pathToFileURL(join(site, "plimsoll.js")));
const { check, fix } = await load(await readFile(join(site, "engine_bg.wasm")));

function outcome(files) {
  try {
    return { report: check(files), safe: fix(files), unsafe: fix(files, { unsafe: true }) };
  } catch (error) {
    return { thrown: String(error) };
  }
}

const cases = Object.entries(await json(process.stdin));
console.log(JSON.stringify(Object.fromEntries(cases.map(([name, files]) => [name, outcome(files)]))));
