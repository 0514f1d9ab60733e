// Appending to the hash-chained audit log. Node cannot lock a file, so one process writes it.
import { appendFileSync, closeSync, fstatSync, ftruncateSync, openSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Bytes } from './bytes.js';
import { Library } from './library.js';

function append(library: Library, path: string, entry: string): void {
  const file = openSync(path, 'a+', 0o600);
  try {
    const { size } = fstatSync(file);
    for (let wanted = 256; ; wanted *= 8) {
      const tail = new Uint8Array(Math.min(size, wanted));
      readSync(file, tail, 0, tail.length, size - tail.length);
      const [line, torn] = library.call<[Bytes, number] | []>(
        'logAppend',
        tail,
        wanted >= size,
        entry,
      );
      if (!line) continue;
      if (torn) ftruncateSync(file, size - torn);
      return appendFileSync(file, line);
    }
  } finally {
    closeSync(file);
  }
}

export async function openLog(path: string): Promise<(entry: string) => void> {
  const write = append.bind(null, await Library.load(), resolve(path));
  write('');
  return write;
}
