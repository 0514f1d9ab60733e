// Workers take far longer to start than sandboxes do, so one is kept ready, and they are used again.
import type { Bytes } from './bytes.js';
import { SandboxError } from './errors.js';
import { compile, type Modules } from './modules.js';
import type { FromWorker, ToWorker } from './protocol.js';

export interface Thread {
  post(message: ToWorker): void;
  terminate(): void;
  /** Whether it should keep the process from ending. */
  keepAlive(isNeeded: boolean): void;
}

export interface Platform {
  /** How much of the guest's stack JavaScript can use before the engine's own would run out. */
  jsStack: number;
  readHost(): Promise<Bytes>;
  readGuest(): Promise<Bytes>;
  spawn(onMessage: (message: FromWorker) => void, onError: (cause: string) => void): Thread;
}

const SPARES_KEPT = 3;

let platform: Platform;
let loading: Promise<Modules> | undefined;
const spares: PooledWorker[] = [];

export function usePlatform(chosen: Platform): void {
  platform = chosen;
}

function loadModules(): Promise<Modules> {
  loading ??= Promise.all([platform.readHost(), platform.readGuest()])
    .then(([host, guest]) => compile(host, guest))
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}

export class PooledWorker {
  readonly thread: Thread;
  onMessage: ((message: FromWorker) => void) | undefined;
  onError: ((cause: string) => void) | undefined;
  #ready!: Promise<void>;
  #settle!: { resolve(): void; reject(error: Error): void };

  constructor(modules: Modules) {
    this.thread = platform.spawn(
      (message) => (message.type === 'ready' ? this.#settle.resolve() : this.onMessage?.(message)),
      (cause) => this.#fail(cause),
    );
    this.#prepare({ type: 'boot', modules, jsStack: platform.jsStack });
  }

  async whenReady(): Promise<void> {
    this.thread.keepAlive(true);
    await this.#ready;
    this.thread.keepAlive(false);
  }

  /** It must be idle. */
  giveBack(): void {
    if (spares.length >= SPARES_KEPT) return this.terminate();
    this.onMessage = this.onError = undefined;
    this.#prepare({ type: 'reset' });
    spares.push(this);
  }

  terminate(): void {
    this.onMessage = this.onError = undefined;
    this.thread.terminate();
  }

  #prepare(message: ToWorker): void {
    this.#ready = new Promise((resolve, reject) => (this.#settle = { resolve, reject }));
    // Nobody waits for a spare.
    this.#ready.catch(() => {});
    this.thread.post(message);
    this.thread.keepAlive(false);
  }

  #fail(cause: string): void {
    this.#settle.reject(new SandboxError(`the sandbox's worker failed: ${cause}`));
    if (spares.includes(this)) spares.splice(spares.indexOf(this), 1);
    this.onError?.(cause);
  }
}

export async function takeWorker(): Promise<PooledWorker> {
  const modules = await loadModules();
  const worker = spares.shift() ?? new PooledWorker(modules);
  await worker.whenReady();
  if (spares.length === 0) spares.push(new PooledWorker(modules));
  return worker;
}

/** Compiles the modules and starts workers now, so that the next `count` sandboxes start at once. */
export async function preload(count = 1): Promise<void> {
  const modules = await loadModules();
  while (spares.length < count) spares.push(new PooledWorker(modules));
  await Promise.all(spares.map((worker) => worker.whenReady()));
}
