// An instance of the C host's module: host/web/web.h describes the boundary.
import { ErrorKind, Fault, PAGE_SIZE } from './abi.js';
import { decode, encode, type Bytes } from './bytes.js';
import { HostFailure } from './errors.js';
import { Guest, type OnImport } from './guest.js';
import type { Modules } from './modules.js';

/** Called while the host runs, so they must not use it. */
export interface Listener {
  beforeGuest(): void;
  /** False cancels the run. */
  poll(): boolean;
  output(stream: number, data: Bytes): void;
  audit(entry: string): void;
  budget(key: string, count: number): void;
}

/** `null` is bytes with no data. */
type Argument = number | boolean | string | Uint8Array | null;
type Value = number | Bytes;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  init(imageSize: number, build: bigint, jsStack: number): void;
  allocate(size: number): number;
  release(address: number): void;
  onImport(instance: number, ...rest: Parameters<OnImport>): number;
}

const CLOCK_DRIFT_MS = 20;
let clockOffset = 0;

/** Date.now() has only whole milliseconds, so it serves to correct the finer clock. */
function wallClock(): number {
  const steady = performance.now();
  const offset = Date.now() - steady;
  if (Math.abs(offset - clockOffset) > CLOCK_DRIFT_MS) clockOffset = offset;
  return steady + clockOffset;
}

function view(memory: WebAssembly.Memory, address: number, size: number): Bytes {
  return new Uint8Array(memory.buffer, address >>> 0, size >>> 0);
}

/** What the sandboxes of a worker have in common. */
export class Engine {
  #image: Bytes | undefined;

  constructor(
    readonly modules: Modules,
    readonly jsStack: number,
  ) {}

  /** The memory of a guest that has done nothing. */
  get image(): Bytes {
    const { modules } = this;
    return (this.#image ??= new Uint8Array(
      new Guest(modules, modules.pages, () => 0).memory.buffer,
    ));
  }
}

export class Host {
  /** Whether the latest call into the guest filled the engine's own stack. */
  ranOutOfStack = false;
  readonly #exports: Exports;
  readonly #guests = new Map<number, Guest>();
  #values: Value[] = [];
  #failure: HostFailure | undefined;

  constructor(engine: Engine, listener: Listener) {
    const { host, pages, build } = engine.modules;
    const web = { ...this.#hostImports(listener), ...this.#engineImports(engine, listener) };
    this.#exports = new WebAssembly.Instance(host, { web }).exports as unknown as Exports;
    this.#exports._initialize();
    this.#exports.init(pages * PAGE_SIZE, build, engine.jsStack);
  }

  /** Calls an export, and returns the values that it gave. Throws the HostFailure that it gave. */
  call<Values extends Value[] | [] = []>(name: string, ...args: Argument[]): Values {
    const held: number[] = [];
    const words: number[] = [];
    for (const argument of args) {
      if (argument === null) {
        words.push(0, 0);
      } else if (typeof argument === 'number' || typeof argument === 'boolean') {
        words.push(Number(argument));
      } else {
        const bytes = typeof argument === 'string' ? encode(argument) : argument;
        const address = bytes.length < 2 ** 31 ? this.#exports.allocate(bytes.length) : 0;
        if (!address) {
          held.forEach(this.#exports.release);
          throw new HostFailure(
            ErrorKind.engine,
            0,
            `there is no memory for ${bytes.length} bytes`,
          );
        }
        this.#view(address, bytes.length).set(bytes);
        held.push(address);
        words.push(address, bytes.length);
      }
    }
    this.#values = [];
    this.#failure = undefined;
    (this.#exports as unknown as Record<string, (...words: number[]) => void>)[name]!(...words);
    held.forEach(this.#exports.release);
    if (this.#failure) throw this.#failure;
    return this.#values as Values;
  }

  #view(address: number, size: number): Bytes {
    return view(this.#exports.memory, address, size);
  }

  #hostImports(listener: Listener): WebAssembly.ModuleImports {
    const copy = (address: number, size: number) => this.#view(address, size).slice();
    const text = (address: number, size: number) => decode(this.#view(address, size));
    return {
      giveNumber: (value: number) => this.#values.push(value),
      giveBytes: (address: number, size: number) => this.#values.push(copy(address, size)),
      giveError: (kind: number, number: number, address: number, size: number) => {
        this.#failure = new HostFailure(kind, number, text(address, size));
      },
      wallClock,
      steadyClock: () => performance.now(),
      random: (address: number, size: number) => crypto.getRandomValues(this.#view(address, size)),
      poll: () => listener.poll(),
      output: (stream: number, address: number, size: number) =>
        listener.output(stream, copy(address, size)),
      audit: (address: number, size: number) => listener.audit(text(address, size)),
      budget: (address: number, size: number, count: number) =>
        listener.budget(text(address, size), count),
    };
  }

  #engineImports(engine: Engine, listener: Listener): WebAssembly.ModuleImports {
    const guest = (instance: number) => this.#guests.get(instance)!;
    return {
      readImage: (to: number) => this.#view(to, engine.image.length).set(engine.image),
      guestNew: (instance: number, mostPages: number) => {
        const onImport = this.#exports.onImport.bind(null, instance);
        this.#guests.set(instance, new Guest(engine.modules, mostPages, onImport));
      },
      guestFree: (instance: number) => this.#guests.delete(instance),
      guestCall: (instance: number, which: number, argument: number, isLiveStep: number) => {
        listener.beforeGuest();
        const result = guest(instance).call(which, argument, isLiveStep !== 0);
        this.ranOutOfStack = result === -Fault.stack;
        return result;
      },
      guestSize: (instance: number) => guest(instance).memory.buffer.byteLength,
      guestGrow: (instance: number, pages: number) => guest(instance).grow(pages),
      guestRead: (instance: number, address: number, to: number, size: number) =>
        this.#view(to, size).set(view(guest(instance).memory, address, size)),
      guestWrite: (instance: number, address: number, from: number, size: number) =>
        view(guest(instance).memory, address, size).set(this.#view(from, size)),
    };
  }
}
