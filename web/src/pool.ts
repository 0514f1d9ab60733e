// A worker takes far longer to start than a sandbox does, so idle sandboxes can share one. A worker
// works for one of them at a time, its holder. Another that is kept waiting moves to an empty worker.
import { CHANNEL_SIZE } from './channel.js';
import { SandboxError } from './errors.js';
import { canShareMemory, loadModules, platform } from './platform.js';
import { Signal, type FromWorker, type Report, type Request } from './protocol.js';
import { Watchdog } from './watchdog.js';
import { WorkerLine } from './worker-line.js';

export interface Tenant {
  /** It now holds a worker. One that `isNew` has nothing of it yet. */
  granted(isNew: boolean): void;
  receive(report: Report): void;
  /** The worker that it held has ended. */
  lost(cause: string): void;
  /** The worker that it holds has not answered in time. */
  stuck(): void;
  /** It has no worker, and none would start. */
  refused(error: Error): void;
}

const SPARES_KEPT = 3;
/** How long a sandbox waits for its own worker before it takes another. About a worker's start. */
const PATIENCE_MS = 25;

const workers = new Set<PooledWorker>();
/** Those that wait for a worker, the earliest first. */
const claims = new Set<Seat>();
/** Those that are in a worker, the least recently used first. */
const residents = new Set<Seat>();
let seatCount = 0;
let pandas: string | undefined;
let hasStarted = false;

class PooledWorker {
  readonly line = new WorkerLine(
    (message) => this.#receive(message),
    (cause) => this.#fail(new SandboxError(`the sandbox's worker failed: ${cause}`), cause),
  );
  readonly thread = this.line.thread;
  readonly watchdog = new Watchdog(() => this.holder?.tenant.stuck());
  readonly seats = new Map<number, Seat>();
  readonly ready: Promise<void>;
  readonly signals = canShareMemory ? new Int32Array(new SharedArrayBuffer(4 * Signal.size)) : null;
  holder: Seat | undefined;
  isReady = false;
  #settle!: { resolve(): void; reject(error: Error): void };

  constructor() {
    this.thread.keepAlive(false);
    this.ready = new Promise((resolve, reject) => (this.#settle = { resolve, reject }));
    // Only preload waits for this.
    this.ready.catch(() => {});
    workers.add(this);
    hasStarted = true;
    loadModules()
      .then((modules) => {
        const { hasSmallStack } = platform;
        const ring = canShareMemory ? new SharedArrayBuffer(CHANNEL_SIZE) : null;
        this.line.send({
          type: 'boot',
          modules,
          hasSmallStack,
          pandas,
          signals: this.signals,
          ring,
        });
        if (ring) this.line.share(ring);
      })
      .catch((error: Error) => this.#fail(error, error.message));
  }

  get isFree(): boolean {
    return this.isReady && !this.holder;
  }

  /** The sandboxes in it are rebuilt elsewhere, when they are next used. */
  end(): void {
    workers.delete(this);
    this.thread.terminate();
    this.watchdog.stop();
    for (const seat of this.seats.values()) {
      seat.worker = undefined;
      residents.delete(seat);
    }
    this.seats.clear();
    this.holder = undefined;
  }

  #receive(message: FromWorker): void {
    if (message.type === 'reports') {
      // Each report can lead to the seat's being left.
      for (const report of message.reports) this.seats.get(message.seat)?.tenant.receive(report);
      return;
    }
    this.isReady = true;
    this.thread.keepAlive(false);
    this.#settle.resolve();
    dispatch();
  }

  #fail(error: Error, cause: string): void {
    if (!workers.has(this)) return;
    const { holder } = this;
    this.end();
    this.#settle.reject(error);
    holder?.tenant.lost(cause);
    if (this.isReady) return dispatch();
    // Those with a worker go on waiting for it.
    for (const seat of claims) seat.isImpatient = false;
    const refused = [...claims].filter((seat) => !seat.worker);
    for (const seat of refused) claims.delete(seat);
    for (const seat of refused) seat.tenant.refused(error);
  }
}

function emptyWorkers(): PooledWorker[] {
  return [...workers].filter((worker) => worker.seats.size === 0);
}

function choose(seat: Seat): PooledWorker | undefined {
  if (seat.worker?.isFree) return seat.worker;
  if (seat.worker && !seat.isImpatient) return undefined;
  let emptiest: PooledWorker | undefined;
  for (const worker of workers) {
    if (worker.isFree && worker.seats.size < (emptiest?.seats.size ?? Infinity)) emptiest = worker;
  }
  // A move costs a rebuild, so it goes only where it will not soon have to move again.
  return seat.worker && emptiest?.seats.size ? undefined : emptiest;
}

/** Meets the claims that can be met, and starts workers for the others, and one to spare. */
function dispatch(): void {
  let needed = 0;
  let spare = 0;
  for (const seat of claims) {
    const worker = choose(seat);
    if (worker && worker !== seat.worker) spare = 1;
    if (worker) seat.hold(worker);
    else if (!seat.worker || seat.isImpatient) needed++;
  }
  if (needed + spare === 0) return;
  const starting = [...workers].filter((worker) => !worker.isReady);
  let lacking = needed + spare - emptyWorkers().length;
  // Until one is ready, more would only slow down the first result.
  const most = starting.length === workers.size ? 1 : platform.cores;
  while (lacking-- > 0 && starting.length < most) starting.push(new PooledWorker());
  if (needed > 0) for (const worker of starting) worker.thread.keepAlive(true);
}

/** A dropped sandbox keeps its memories until its worker collects garbage, which nothing can force. */
export function endIdleWorkers(): void {
  for (const worker of workers) if (worker.isFree) worker.end();
}

/** A sandbox's place in the pool. */
export class Seat {
  readonly tenant: Tenant;
  /** The one that has its state. */
  worker: PooledWorker | undefined;
  isImpatient = false;
  readonly #id = ++seatCount;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(tenant: Tenant) {
    this.tenant = tenant;
  }

  get isHolding(): boolean {
    return this.worker?.holder === this;
  }

  /** Leads to the tenant's `granted`, perhaps at once, or to its `refused`. */
  claim(): void {
    if (claims.has(this)) return;
    claims.add(this);
    dispatch();
    if (!claims.has(this) || !this.worker) return;
    this.#timer = setTimeout(() => {
      this.isImpatient = true;
      dispatch();
    }, PATIENCE_MS);
  }

  hold(worker: PooledWorker): void {
    const isNew = worker !== this.worker;
    this.#stopWaiting();
    if (isNew) this.#vacate();
    this.worker = worker;
    worker.seats.set(this.#id, this);
    worker.holder = this;
    worker.thread.keepAlive(true);
    residents.delete(this);
    residents.add(this);
    for (const seat of residents) {
      if (residents.size <= platform.mostResident) break;
      if (!seat.isHolding && !claims.has(seat)) seat.#vacate();
    }
    this.tenant.granted(isNew);
  }

  post(request: Request): void {
    this.worker?.line.ask({ type: 'request', seat: this.#id, request });
  }

  release(): void {
    if (this.worker?.holder !== this) return;
    this.worker.holder = undefined;
    this.worker.thread.keepAlive(false);
    dispatch();
  }

  /** If it holds its worker, that may be in the middle of anything, and so is ended. */
  leave(): void {
    this.#stopWaiting();
    if (this.isHolding) this.worker?.end();
    else this.#vacate();
    dispatch();
  }

  #stopWaiting(): void {
    claims.delete(this);
    clearTimeout(this.#timer);
    this.isImpatient = false;
  }

  #vacate(): void {
    const { worker } = this;
    this.worker = undefined;
    residents.delete(this);
    if (!worker?.seats.delete(this.#id)) return;
    if (worker.seats.size === 0 && emptyWorkers().length > SPARES_KEPT) worker.end();
    else worker.line.send({ type: 'drop', seat: this.#id });
  }
}

/** Gives every sandbox the Python of python-pandas.wasm: a path in Node, and a URL in a page. */
export async function usePandas(location: string | URL): Promise<void> {
  const found = await platform.findModule(location);
  // A sandbox must find the same Python in each worker that it moves to.
  if (hasStarted && found !== pandas) {
    throw new SandboxError('await usePandas before the first sandbox, replay or preload');
  }
  pandas = found;
}

/** Compiles the modules and starts workers now, so that `count` sandboxes can run at once. */
export async function preload(count = 1): Promise<void> {
  const spares = emptyWorkers();
  while (spares.length < count) spares.push(new PooledWorker());
  for (const worker of spares) worker.thread.keepAlive(!worker.isReady);
  await Promise.all([loadModules(), ...spares.map((worker) => worker.ready)]);
}
