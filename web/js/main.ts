// Starts the page.

import { restoreTheme } from "./host.js";
import init, { mount } from "./page.js";

/** The `plimsoll.yaml` beside the page, if there is one, or else why it could not be read. */
async function siteProfile(): Promise<{ text?: string; error?: string }> {
  try {
    const response = await fetch("plimsoll.yaml", { cache: "no-cache" });
    // For a missing file, object stores may answer 403, and hosts of single-page apps the page itself.
    if ([403, 404].includes(response.status)) return {};
    if (!response.ok) throw new Error(`the server answered ${String(response.status)}`);
    return response.headers.get("content-type")?.includes("html") ? {} : { text: await response.text() };
  } catch (error) {
    return { error: `This site's \`plimsoll.yaml\` could not be read, so it does not apply. ${String(error)}` };
  }
}

restoreTheme();
const root = document.getElementById("app") ?? document.body;
try {
  const [{ text, error }] = await Promise.all([siteProfile(), init()]);
  root.replaceChildren();
  mount(root, text, error);
} catch (error) {
  root.textContent = `The playground could not start. ${String(error)}`;
}
