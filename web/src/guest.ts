// An instance of the kernel or of a program, as host/web/engine_web.c drives it.
import { Fault, Message, STACK_SIZE, WASM_PAGE } from './abi.js';
import type { Bytes } from './bytes.js';
import { MemoryView } from './memory.js';
import type { GuestModule } from './modules.js';
import { chainStacks, withLargerStack, withSmallerStack } from './stacks.js';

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
const Export = { reserve: 0, handle: 1, syscall: 2, step: 3 } as const;
export const MOST_ARGUMENTS = 7;

/** The stack that a step gets, compared with the thread's own. stacks.ts says why. */
export type StackSize = 'same' | 'smaller' | 'larger';

type Exported = (...args: number[]) => number;

/** Thrown through the guest, to end the call into it. */
const LEAVE = Symbol('leave');

/** The memory of an instance that has done nothing. Its stack comes first, and is all zeroes. */
interface Image {
  dataStart: number;
  data: Bytes;
}

const images = new WeakMap<GuestModule, Image>();

function imageOf(source: GuestModule): Image {
  let image = images.get(source);
  if (image) return image;
  const { bytes } = new Guest(source, source.pages, () => 0).memory;
  const dataStart = 4 * new Int32Array(bytes.buffer).findIndex(Boolean);
  // A copy, so that it takes none of a page's memories.
  images.set(source, (image = { dataStart, data: bytes.slice(dataStart) }));
  return image;
}

/** Fills `to` with the part of a new instance's memory that begins at `start`. */
export function readImage(source: GuestModule, start: number, to: Bytes): void {
  const { dataStart, data } = imageOf(source);
  const zeroes = Math.min(Math.max(dataStart - start, 0), to.length);
  const from = Math.max(start - dataStart, 0);
  to.fill(0, 0, zeroes).set(data.subarray(from, from + to.length - zeroes), zeroes);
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
  #largerStep: Exported | undefined;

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
    this.#exports = Object.keys(Export).map((name) => exports[name] as Exported);
    if (exports.deeper) chainStacks(exports, STACK_SIZE, () => this.#overflow());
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
    const start = (this.#unwiped = Math.max(end - WIPED_AT_ONCE, 0));
    readImage(this.source, start, this.#memory.view(start, end - start));
    return true;
  }

  /** Gives the function's result, or a fault negated. It ignores arguments that it lacks. */
  call(which: number, args: number[], stack: StackSize): number {
    while (this.wipeSome());
    const exported = this.#exports[which]!;
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0] = args;
    const isStep = which === Export.step || (which === Export.handle && a === Message.step);
    try {
      if (isStep && stack === 'larger') {
        return (this.#largerStep ??= withLargerStack(exported, () => this.#overflow()))(a) >>> 0;
      }
      // A program's step comes within the kernel's.
      if (isStep && stack === 'smaller' && which === Export.handle) {
        return withSmallerStack(() => exported(a)) >>> 0;
      }
      return exported(a, b, c, d, e, f, g) >>> 0;
    } catch (error) {
      // The host was cut off halfway, so it cannot be trusted to roll back.
      if (this.#hostError) throw this.#hostError.error;
      if (error === LEAVE) return -this.#fault;
      return isStackOverflow(error) ? -Fault.stack : -Fault.crash;
    } finally {
      this.#fault = 0;
    }
  }

  /** A call on another stack did not return. Unless an import ended it, the likely cause is this. */
  #overflow(): never {
    this.#fault ||= Fault.stack;
    throw LEAVE;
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
