// Reads picked and dropped files, and the manifests in folders.

type Entry = [name: string, bytes: ArrayBuffer, foundInFolder: boolean];
type Named = [name: string, file: File];

const MAX_BYTES = 16 << 20;

const isSkipped = (folder: string): boolean => folder.startsWith(".") || ["node_modules", "target"].includes(folder);
const isFound = (name: string): boolean => name.includes("/");

function isWanted(name: string): boolean {
  return !isFound(name) || (/\.(ya?ml|json)$/i.test(name) && !name.split("/").slice(1, -1).some(isSkipped));
}

async function read(all: Named[]): Promise<Entry[]> {
  const files = all.filter(([name]) => isWanted(name)).sort(([a], [b]) => (a < b ? -1 : 1));
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > MAX_BYTES) {
    throw new Error(`the files are over ${String(MAX_BYTES >> 20)} MiB together; use \`plimsoll check\``);
  }
  return Promise.all(
    files.map(async ([name, file]): Promise<Entry> => [name, await file.arrayBuffer(), isFound(name)]),
  );
}

export function readPicked(files: FileList): Promise<Entry[]> {
  return read(Array.from(files, (file) => [file.webkitRelativePath || file.name, file]));
}

async function walk(entry: FileSystemEntry): Promise<Named[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Named[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    for (const child of batch) if (child.isFile || !isSkipped(child.name)) found.push(...(await walk(child)));
  }
}

export async function readDropped(transfer: DataTransfer): Promise<Entry[]> {
  const items = Array.from(transfer.items, async (item): Promise<Named[]> => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return walk(entry);
    return file ? [[file.name, file]] : [];
  });
  return read((await Promise.all(items)).flat());
}
