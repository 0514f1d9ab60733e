// An instance of the kernel or of a program, as host/web/engine_web.c drives it.
import { Fault, STACK_SIZE, WASM_PAGE } from './abi.js';
import type { Bytes } from './bytes.js';
import { MemoryView } from './memory.js';
import type { GuestModule } from './modules.js';
import { chainStacks, withMargin } from './stacks.js';

/** Gives the import's result, or a fault negated. */
export type OnImport = (which: number, ...args: number[]) => number;

/** In the order of host/engine/engine.h. */
const IMPORTS = [
  'output',
  'clock',
  'random',
  'should_stop',
  'abort',
  'mount',
  'process_new',
  'process_step',
  'process_copy',
  'process_free',
  'sys',
];
const EXPORTS = ['reserve', 'handle', 'syscall', 'step'];
export const MOST_ARGUMENTS = 7;

type Exported = (...args: number[]) => number;

/** Thrown through the guest, to end the call into it. */
const LEAVE = Symbol('leave');

/** The memory of an instance that has done nothing. */
interface Image {
  bytes: Bytes;
  /** The pages before this, which are its stack, hold only zeroes. */
  dataStart: number;
}

const images = new WeakMap<GuestModule, Image>();

export function imageOf(source: GuestModule): Image {
  let image = images.get(source);
  if (image) return image;
  const { bytes } = new Guest(source, source.pages, () => 0).memory;
  const first = 8 * new Float64Array(bytes.buffer).findIndex((word) => !Object.is(word, 0));
  images.set(source, (image = { bytes, dataStart: first - (first % WASM_PAGE) }));
  return image;
}

const WIPED_AT_ONCE = 4 * WASM_PAGE;

export class Guest {
  readonly #memory: MemoryView;
  /** How much of its memory, from the start, is still as an earlier sandbox left it. */
  #unwiped = 0;
  readonly #exports: Exported[];
  /** It changes when the instance is used again. */
  onImport: OnImport;
  #fault = 0;
  /** What cut the host off during an import. */
  #hostError: { error: unknown } | undefined;
  #hasMargin = false;
  #stepWithMargin: ((argument: number) => number) | undefined;

  constructor(
    readonly source: GuestModule,
    readonly mostPages: number,
    onImport: OnImport,
  ) {
    const { module, pages } = source;
    this.onImport = onImport;
    const relay =
      (which: number) =>
      (a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0): number => {
        try {
          const result = this.onImport(which, a, b, c, d, e, f, g);
          if (result >= 0) return result;
          this.#fault = -result;
        } catch (error) {
          this.#hostError = { error };
        }
        throw LEAVE;
      };
    const memory = new WebAssembly.Memory({ initial: pages, maximum: mostPages });
    this.#memory = new MemoryView(memory);
    const relays = Object.fromEntries(IMPORTS.map((name, which) => [name, relay(which)]));
    const amla = { ...relays, clock: () => BigInt(relays.clock!()), memory };
    const { exports } = new WebAssembly.Instance(module, { amla });
    this.#exports = EXPORTS.map((name) => exports[name] as Exported);
    if (!exports.deeper) return;
    const fail = () => {
      this.#fault ||= Fault.stack;
      throw LEAVE;
    };
    chainStacks(exports, STACK_SIZE, () => this.#hasMargin, fail);
  }

  get size(): number {
    return this.#memory.size;
  }

  get memory(): MemoryView {
    while (this.wipeSome());
    return this.#memory;
  }

  /**
   * Makes it as new. Every byte is written again, since a corrupted guest can write anywhere. That
   * is done by `wipeSome`, or else before it is next used.
   */
  reset(): void {
    this.#unwiped = this.size;
  }

  /** False if there was nothing left to wipe. */
  wipeSome(): boolean {
    const end = this.#unwiped;
    if (end === 0) return false;
    const { bytes, dataStart } = imageOf(this.source);
    const start = (this.#unwiped = Math.max(end - WIPED_AT_ONCE, 0));
    if (end <= dataStart) this.#memory.bytes.fill(0, start, end);
    else this.#memory.write(start, bytes.subarray(start, end));
    return true;
  }

  /** Gives the function's result, or a fault negated. It ignores arguments that it lacks. */
  call(which: number, args: number[], needsMargin: boolean): number {
    while (this.wipeSome());
    const exported = this.#exports[which]!;
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0] = args;
    // A system call comes within another call.
    const hadMargin = this.#hasMargin;
    this.#hasMargin ||= needsMargin;
    try {
      if (needsMargin) return (this.#stepWithMargin ??= withMargin(exported))(a) >>> 0;
      return exported(a, b, c, d, e, f, g) >>> 0;
    } catch (error) {
      // The host was cut off halfway, so it cannot be trusted to roll back.
      if (this.#hostError) throw this.#hostError.error;
      if (error === LEAVE) return -this.#fault;
      return isStackOverflow(error) ? -Fault.stack : -Fault.crash;
    } finally {
      this.#hasMargin = hadMargin;
      this.#fault = 0;
    }
  }

  grow(pages: number): boolean {
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }
}

/** Firefox has an error of its own for this. */
export function isStackOverflow(error: unknown): boolean {
  return error instanceof Error && /call stack|too much recursion/.test(error.message);
}
