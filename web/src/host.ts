// An instance of the C host's module: host/web/web.h describes the boundary.
import { ErrorKind, Fault, WASM_PAGE } from './abi.js';
import { encode, encodeInto, type Bytes } from './bytes.js';
import { now } from './clock.js';
import type { Engine } from './engine.js';
import { HostFailure } from './errors.js';
import { MOST_ARGUMENTS, readImage, type Guest, type OnImport } from './guest.js';
import { MemoryView } from './memory.js';

/** Called while the host runs, so they must not use it. */
export interface Listener {
  beforeGuest(): void;
  /** Makes the owner wait for `load`, which fetches and compiles a program. */
  excuse<Loaded>(load: () => Loaded): Loaded;
  /** False cancels the run. */
  poll(): boolean;
  output(stream: number, data: Bytes): void;
  audit(entry: string): void;
  /** Undefined if the ledger failed. */
  readCount(key: string): bigint | undefined;
  writeCount(key: string, count: bigint): void;
  endTransaction(commit: boolean): boolean;
  /** AmlaStore's `ask`, of the mount with that index. */
  askMount(index: number, kind: number, path: Bytes, offset: number, answer: Bytes): number;
}

/** `null` is bytes with no data. */
export type Argument = number | boolean | string | Uint8Array | null;
export type Value = number | Bytes;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  engineNew(jsStack: number, hasPandas: boolean): number;
  allocate(size: number): number;
  release(address: number): void;
  onImport(instance: number, ...rest: Parameters<OnImport>): number;
}

const SMALL_HOST = 16 << 20;
/** Up to this length, a text is encoded in place, with room for the worst case. */
const SHORT_TEXT = 64 << 10;
const CLOCK_DRIFT_MS = 20;
let clockOffset = 0;

/** Date.now() has only whole milliseconds, so it serves to correct the finer clock. */
function wallClock(): number {
  const steady = now();
  const offset = Date.now() - steady;
  if (Math.abs(offset - clockOffset) > CLOCK_DRIFT_MS) clockOffset = offset;
  return steady + clockOffset;
}

export class Host {
  /** Whether the latest call into the guest filled the engine's own stack. */
  ranOutOfStack = false;
  /** One that runs no guest needs none. */
  listener!: Listener;
  /** The address of its AmlaEngine. */
  readonly engine: number;
  readonly #exports: Exports;
  readonly #memory: MemoryView;
  readonly #guests = new Map<number, Guest>();
  #values: Value[] = [];
  #failure: HostFailure | undefined;

  constructor(engine: Engine) {
    const web = { ...this.#hostImports(), ...this.#engineImports(engine) };
    this.#exports = new WebAssembly.Instance(engine.host, { web }).exports as unknown as Exports;
    this.#memory = new MemoryView(this.#exports.memory);
    this.#exports._initialize();
    this.engine = this.#exports.engineNew(engine.jsStack, engine.pandas !== undefined);
  }

  /** Its memory never shrinks, so one that has grown is not worth keeping. */
  get isSmall(): boolean {
    return this.#memory.size <= SMALL_HOST;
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
        const isShortText = typeof argument === 'string' && argument.length <= SHORT_TEXT;
        const data = typeof argument === 'string' && !isShortText ? encode(argument) : argument;
        const room = isShortText ? 3 * data.length : data.length;
        const address = room < 2 ** 31 ? this.#exports.allocate(room) : 0;
        if (!address) {
          held.forEach(this.#exports.release);
          throw new HostFailure(ErrorKind.engine, 0, `there is no memory for ${room} bytes`);
        }
        held.push(address);
        const to = this.#view(address, room);
        if (typeof data !== 'string') to.set(data);
        words.push(address, typeof data === 'string' ? encodeInto(data, to) : room);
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
    return this.#memory.view(address, size);
  }

  #text(address: number, size: number): string {
    return this.#memory.text(address, size);
  }

  #hostImports(): WebAssembly.ModuleImports {
    const copy = (address: number, size: number) => this.#memory.slice(address, size);
    return {
      giveNumber: (value: number) => this.#values.push(value),
      giveBytes: (address: number, size: number) => this.#values.push(copy(address, size)),
      giveError: (kind: number, number: number, address: number, size: number) => {
        this.#failure = new HostFailure(kind, number, this.#text(address, size));
      },
      wallClock,
      steadyClock: now,
      random: (address: number, size: number) => crypto.getRandomValues(this.#view(address, size)),
      poll: () => this.listener.poll(),
      output: (stream: number, address: number, size: number) =>
        this.listener.output(stream, copy(address, size)),
      audit: (address: number, size: number) => this.listener.audit(this.#text(address, size)),
      ledgerGet: (address: number, size: number, countAt: number) => {
        const count = this.listener.readCount(this.#text(address, size));
        new DataView(this.#exports.memory.buffer).setBigUint64(countAt >>> 0, count ?? 0n, true);
        return count !== undefined;
      },
      ledgerSet: (address: number, size: number, count: bigint) =>
        this.listener.writeCount(this.#text(address, size), BigInt.asUintN(64, count)),
      ledgerEnd: (commit: number) => this.listener.endTransaction(commit !== 0),
      mountAsk: (
        index: number,
        kind: number,
        path: number,
        size: number,
        offset: number,
        answer: number,
        room: number,
      ) => this.listener.askMount(index, kind, copy(path, size), offset, this.#view(answer, room)),
    };
  }

  #engineImports(engine: Engine): WebAssembly.ModuleImports {
    const guest = (instance: number) => this.#guests.get(instance)!;
    return {
      moduleLoad: (address: number, size: number, buildAt: number) => {
        const name = this.#text(address, size);
        const found = engine.find(name) ?? this.listener.excuse(() => engine.load(name));
        if (!found) return 0;
        new DataView(this.#exports.memory.buffer).setBigUint64(buildAt >>> 0, found.build, true);
        return found.pages * WASM_PAGE;
      },
      moduleImage: (address: number, size: number, to: number) => {
        const source = engine.find(this.#text(address, size))!;
        readImage(source, 0, this.#view(to, source.pages * WASM_PAGE));
      },
      guestNew: (instance: number, address: number, size: number, mostPages: number) => {
        const onImport = this.#exports.onImport.bind(null, instance);
        const source = engine.find(this.#text(address, size))!;
        this.#guests.set(instance, engine.newGuest(source, mostPages, onImport));
      },
      guestFree: (instance: number, isSound: number) => {
        if (isSound) engine.recycle(guest(instance));
        this.#guests.delete(instance);
      },
      guestCall: (instance: number, which: number, argumentsAt: number, isReplay: number) => {
        this.listener.beforeGuest();
        const args = this.#memory.words(argumentsAt, MOST_ARGUMENTS);
        const result = guest(instance).call(which, args, engine.stackFor(isReplay !== 0));
        this.ranOutOfStack = result === -Fault.stack;
        return result;
      },
      guestSize: (instance: number) => guest(instance).size,
      guestGrow: (instance: number, pages: number) => guest(instance).grow(pages),
      guestRead: (instance: number, address: number, to: number, size: number) =>
        this.#memory.copy(to, guest(instance).memory, address, size),
      guestWrite: (instance: number, address: number, from: number, size: number) =>
        guest(instance).memory.copy(address, this.#memory, from, size),
    };
  }
}
