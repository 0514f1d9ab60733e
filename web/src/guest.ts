// An instance of the guest module, as host/web/engine_web.c drives it.
import { Fault, Import } from './abi.js';
import type { Modules } from './modules.js';

/** Gives the import's result, or a fault negated. */
export type OnImport = (which: number, a: number, b: number, c: number, d: number) => number;

/** Thrown through the guest, to end the call into it. */
const LEAVE = Symbol('leave');

/**
 * Extra arguments, which take up 128 KiB of the stack. A function's frame can be a third larger once
 * the engine has optimised it, and a step that fitted must fit again when a roll-back replays it.
 */
const withMargin = new Array<number>(16 << 10).fill(0);

export class Guest {
  readonly memory: WebAssembly.Memory;
  readonly #exports: ((argument: number) => number)[];
  #fault = 0;
  #isInHost = false;

  constructor(modules: Modules, mostPages: number, onImport: OnImport) {
    const relay =
      (which: number) =>
      (a = 0, b = 0, c = 0, d = 0): number => {
        this.#isInHost = true;
        const result = onImport(which, a, b, c, d);
        this.#isInHost = false;
        if (result >= 0) return result;
        this.#fault = -result;
        throw LEAVE;
      };
    const clock = relay(Import.clock);
    this.memory = new WebAssembly.Memory({ initial: modules.pages, maximum: mostPages });
    const amla = {
      memory: this.memory,
      output: relay(Import.output),
      clock: () => BigInt(clock()),
      random: relay(Import.random),
      should_stop: relay(Import.shouldStop),
      abort: relay(Import.abort),
      mount: relay(Import.mount),
    };
    const { reserve, handle } = new WebAssembly.Instance(modules.guest, { amla }).exports;
    this.#exports = [reserve, handle] as ((argument: number) => number)[];
  }

  /** Gives the function's result, or a fault negated. */
  call(which: number, argument: number, isLiveStep: boolean): number {
    const enter = () => this.#exports[which]!(argument) >>> 0;
    try {
      return isLiveStep ? Reflect.apply(enter, null, withMargin) : enter();
    } catch (error) {
      // The host was cut off halfway, so it cannot be trusted to roll back.
      if (this.#isInHost) throw error;
      if (error === LEAVE) return -this.#fault;
      return isStackOverflow(error) ? -Fault.stack : -Fault.crash;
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
