// What the Rust side imports (see src/host.rs). Anything large is loaded when it is first used.

import type { YamlEditor } from "./editor.js";

export { readDropped, readPicked } from "./files.js";
export { runInWorker } from "./jobs.js";

/** Takes calls at once, and passes them on when CodeMirror has loaded. */
export class Editor {
  #loaded: YamlEditor | undefined;
  #waiting: ((editor: YamlEditor) => void)[] = [];

  constructor(parent: Element, onChange: (text: string) => void) {
    import("./editor.js").then(
      ({ YamlEditor }) => {
        const editor = (this.#loaded = new YamlEditor(parent, onChange));
        for (const call of this.#waiting.splice(0)) call(editor);
      },
      () => (parent.textContent = "The editor could not be loaded. Reload the page to try again."),
    );
  }

  #call(call: (editor: YamlEditor) => void): void {
    if (this.#loaded) call(this.#loaded);
    else this.#waiting.push(call);
  }

  show(key: string, text: string, marks?: string): void {
    this.#call((editor) => editor.show(key, text, marks));
  }

  reveal(line: number, column: number): void {
    this.#call((editor) => editor.reveal(line, column));
  }

  destroy(): void {
    this.#call((editor) => editor.destroy());
  }
}

export async function callPolicy(operation: string, payload: string, host: (query: string) => string): Promise<string> {
  return (await import("./policy.js")).call(operation, payload, host);
}

function download(name: string, blob: Blob): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadText(name: string, text: string): void {
  download(name.slice(name.lastIndexOf("/") + 1), new Blob([text], { type: "application/yaml" }));
}

export async function downloadZip(name: string, files: string): Promise<void> {
  download(name, (await import("./zip.js")).zip(JSON.parse(files) as { name: string; text: string }[]));
}

export async function copy(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
}

export function focusField(id: string): void {
  const field = document.getElementById(id);
  field?.closest("details")?.setAttribute("open", "");
  (field?.querySelector<HTMLElement>("input, button") ?? field)?.focus();
}

/** Scrolls the pane alone: on a phone, scrolling the page would take the field out of view. */
export function scrollToHighlight(): void {
  const line = document.querySelector(".marked");
  const pane = line?.closest(".scroll");
  if (!line || !pane) return;
  const offset = line.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (offset < 40 || offset > pane.clientHeight - 60) pane.scrollBy({ top: offset - pane.clientHeight / 3 });
}

const THEME = "plimsoll:theme";

export function restoreTheme(): void {
  try {
    document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
  } catch {
    // Without storage, the system's choice applies.
  }
}

export function toggleTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  try {
    localStorage.setItem(THEME, style.colorScheme);
  } catch {
    // The choice then lasts until the next reload.
  }
}
