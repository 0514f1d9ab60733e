// Files and folders dropped on the page.

export type Dropped = [path: string, file: File];

async function* walk(entry: FileSystemEntry): AsyncGenerator<Dropped> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    yield [entry.fullPath.slice(1), file];
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) =>
      reader.readEntries(...settle),
    );
    if (batch.length === 0) return;
    for (const child of batch) yield* walk(child);
  }
}

async function* walkAll(items: (FileSystemEntry | File)[]): AsyncGenerator<Dropped> {
  for (const item of items) {
    if (item instanceof File) yield [item.name, item];
    else yield* walk(item);
  }
}

/** The whole page takes a drop, since the browser would otherwise leave it to show the file. */
export function acceptDrops(
  target: HTMLElement,
  take: (files: AsyncIterable<Dropped>) => void,
): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files');
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    target.classList.add('dropping');
  };
  document.ondragleave = () => target.classList.remove('dropping');
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    target.classList.remove('dropping');
    // The items can be read only during the event.
    const items = [...event.dataTransfer!.items];
    take(walkAll(items.flatMap((item) => item.webkitGetAsEntry() ?? item.getAsFile() ?? [])));
  };
}
