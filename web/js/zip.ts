import { strToU8, zipSync } from "fflate";

export function zip(files: { name: string; text: string }[]): Blob {
  const bytes = zipSync(Object.fromEntries(files.map(({ name, text }) => [name, strToU8(text)])));
  return new Blob([new Uint8Array(bytes)], { type: "application/zip" });
}
