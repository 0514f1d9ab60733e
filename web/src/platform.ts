// What differs between a browser and Node. Each one's entry supplies it.
import type { Bytes } from './bytes.js';
import type { Posted } from './channel.js';
import { compile, type Modules } from './modules.js';
import type { FromWorker, ToWorker } from './protocol.js';
import { canChainStacks } from './stacks.js';

export interface Thread {
  post(posted: Posted<ToWorker>): void;
  terminate(): void;
  /** Whether it should keep the process from ending. */
  keepAlive(isNeeded: boolean): void;
}

export interface Platform {
  /** Whether a worker's stack is too small for all that the guest's own allows. */
  hasSmallStack: boolean;
  /** Whether the owner's thread may use Atomics.wait. */
  mayBlock: boolean;
  cores: number;
  /** How many sandboxes may be in workers before idle ones are taken out. */
  mostResident: number;
  /** The real path of a folder to mount, where there are folders. */
  findFolder?(path: string): string;
  /** Opens an audit log, where there are files. What it gives appends an entry, or throws. */
  openLog?(path: string): Promise<(entry: string) => void>;
  /** The full path or URL by which a worker can read a module. It fails if there is none. */
  findModule(location: string | URL): Promise<string>;
  readHost(): Promise<Bytes>;
  readGuest(): Promise<Bytes>;
  /** Where there is AsyncLocalStorage: gives what calls a function in the present context. */
  captureContext?(): (work: () => void) => void;
  /** A timer that does not keep the process from ending. */
  setAlarm(callback: () => void, milliseconds: number): ReturnType<typeof setTimeout>;
  /** Calls back once the event loop has turned. */
  defer(callback: () => void): void;
  spawn(onMessage: (posted: Posted<FromWorker>) => void, onError: (cause: string) => void): Thread;
}

/** Only some pages can share memory with a worker. */
export const canShareMemory =
  typeof SharedArrayBuffer === 'function' && globalThis.crossOriginIsolated !== false;

export let platform: Platform;
let loading: Promise<Modules> | undefined;

export function usePlatform(chosen: Platform): void {
  platform = chosen;
}

export function loadModules(): Promise<Modules> {
  loading ??= Promise.all([platform.readHost(), platform.readGuest()])
    .then(([host, guest]) => compile(host, guest, platform.hasSmallStack && canChainStacks))
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}
