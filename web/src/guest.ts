// An instance of the kernel or of a program, as host/web/engine_web.c drives it.
import { Fault } from './abi.js';
import type { GuestModule } from './modules.js';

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

/**
 * Extra arguments, which take up 128 KiB of the stack. A function's frame can be a third larger once
 * the engine has optimised it, and a step that fitted must fit again when a roll-back replays it.
 */
const withMargin = new Array<number>(16 << 10).fill(0);

export class Guest {
  readonly memory: WebAssembly.Memory;
  readonly #exports: Exported[];
  /** It changes when the instance is used again. */
  onImport: OnImport;
  #fault = 0;
  #isInHost = false;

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
        this.#isInHost = true;
        const result = this.onImport(which, a, b, c, d, e, f, g);
        this.#isInHost = false;
        if (result >= 0) return result;
        this.#fault = -result;
        throw LEAVE;
      };
    this.memory = new WebAssembly.Memory({ initial: pages, maximum: mostPages });
    const relays = Object.fromEntries(IMPORTS.map((name, which) => [name, relay(which)]));
    const amla = { ...relays, clock: () => BigInt(relays.clock!()), memory: this.memory };
    const { exports } = new WebAssembly.Instance(module, { amla });
    this.#exports = EXPORTS.map((name) => exports[name] as Exported);
  }

  /** Gives the function's result, or a fault negated. It ignores arguments that it lacks. */
  call(which: number, args: Int32Array, needsMargin: boolean): number {
    const enter = () =>
      this.#exports[which]!(
        args[0]!,
        args[1]!,
        args[2]!,
        args[3]!,
        args[4]!,
        args[5]!,
        args[6]!,
      ) >>> 0;
    // A system call comes while the kernel is in an import.
    const wasInHost = this.#isInHost;
    this.#isInHost = false;
    try {
      return needsMargin ? Reflect.apply(enter, null, withMargin) : enter();
    } catch (error) {
      // The host was cut off halfway, so it cannot be trusted to roll back.
      if (this.#isInHost) throw error;
      if (error === LEAVE) return -this.#fault;
      return isStackOverflow(error) ? -Fault.stack : -Fault.crash;
    } finally {
      this.#isInHost = wasInHost;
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
