import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The top of the repository. */
export const root = fileURLToPath(new URL("../..", import.meta.url));

/**
 * The first of `names` that is on PATH.
 * @param {string[]} names
 */
export function which(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

export function chromium() {
  const path = process.env.CHROMIUM ?? which("chromium", "chromium-browser", "google-chrome");
  if (!path) throw new Error("Chromium is not on PATH: install it, or set CHROMIUM to its path");
  return path;
}

/** Chromium without its user interface, where that is installed. A page costs it much less processor time. */
export function headlessChromium() {
  return process.env.CHROMIUM ?? which("chromium-headless-shell") ?? chromium();
}

export function firefox() {
  return process.env.FIREFOX ?? which("firefox-esr", "firefox");
}

/**
 * Runs a program at the top of the repository, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} env
 */
export function run(program, args, env = {}) {
  try {
    execFileSync(program, args, { cwd: root, stdio: "inherit", env: { ...process.env, ...env } });
  } catch {
    console.error(which(program) ? `${program} failed` : `${program} is not on PATH`);
    process.exit(1);
  }
}
