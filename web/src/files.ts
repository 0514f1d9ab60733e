import { Message } from './abi.js';
import { decode, toBytes, type Bytes } from './bytes.js';
import { FileError } from './errors.js';

export interface FileStat {
  mode: number;
  size: number;
  mtime: Date;
  isDirectory: boolean;
}

export type SendFile = (message: number, path: string, data: Bytes | null) => Promise<Bytes>;

/** What a replay's files lack. */
interface Extras {
  addLabel(label: string): Promise<void>;
  diff(path: string): Promise<string>;
}

const TYPE_MASK = 0o170000;
const DIRECTORY = 0o040000;

/** Relative paths start at /workspace. Failures are FileErrors. */
export class FileSystem {
  readonly #send: SendFile;

  readonly #extras: Extras | undefined;

  constructor(send: SendFile, extras?: Extras) {
    this.#extras = extras;
    this.#send = send;
  }

  async #ask(message: number, path: string, data: Bytes | null = null): Promise<Bytes> {
    if (typeof path !== 'string') throw new TypeError('a path must be a string');
    return this.#send(message, path, data);
  }

  /** What differs from the mounts under a path, by default all of them, as a patch for git. */
  async diff(path = ''): Promise<string> {
    if (!this.#extras) throw new TypeError('a replay has no mounts to compare with');
    return this.#extras.diff(String(path));
  }

  /** Creates or replaces a file, and makes its parent folders. The sandbox first gets any `label`. */
  async write(
    path: string,
    data: string | Uint8Array,
    { label }: { label?: string } = {},
  ): Promise<void> {
    if (label !== undefined) await this.#extras?.addLabel(label);
    await this.#ask(Message.fsWrite, path, toBytes(data, "a file's contents"));
  }

  read(path: string): Promise<Uint8Array<ArrayBuffer>> {
    return this.#ask(Message.fsRead, path);
  }

  async readText(path: string): Promise<string> {
    return decode(await this.read(path));
  }

  /** The names in a folder, sorted. */
  async list(path = '.'): Promise<string[]> {
    const fields = await this.#ask(Message.fsList, path);
    const view = new DataView(fields.buffer);
    const names = [];
    for (let at = 0; at < fields.length;) {
      const start = at + 4;
      at = start + view.getUint32(at, true);
      names.push(decode(fields.subarray(start, at)));
    }
    return names;
  }

  /** Where the next script starts. Relative paths here do not follow it. */
  async currentFolder(): Promise<string> {
    return decode(await this.#ask(Message.fsFolder, '.'));
  }

  async stat(path: string): Promise<FileStat> {
    const view = new DataView((await this.#ask(Message.fsStat, path)).buffer);
    const mode = view.getUint32(0, true);
    return {
      mode,
      size: Number(view.getBigUint64(4, true)),
      mtime: new Date(Number(view.getBigInt64(12, true)) / 1000),
      isDirectory: (mode & TYPE_MASK) === DIRECTORY,
    };
  }

  async exists(path: string): Promise<boolean> {
    try {
      await this.stat(path);
      return true;
    } catch (error) {
      if (error instanceof FileError && ['ENOENT', 'ENOTDIR'].includes(error.code)) return false;
      throw error;
    }
  }

  /** Makes a folder and its parents, if they are missing. */
  async mkdir(path: string): Promise<void> {
    await this.#ask(Message.fsMkdir, path);
  }

  /** Removes a file, a link or an empty folder; with `recursive`, any folder. */
  async remove(path: string, { recursive = false } = {}): Promise<void> {
    await this.#ask(Message.fsRemove, path, Uint8Array.of(Number(recursive), 0, 0, 0));
  }
}
