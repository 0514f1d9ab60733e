// What the sandboxes of a worker have in common: the modules, and instances to use again.
import { STACK_SIZE, WASM_PAGE } from './abi.js';
import type { Bytes } from './bytes.js';
import { Guest, type OnImport, type StackSize } from './guest.js';
import type { Host } from './host.js';
import { compileProgram, type GuestModule, type Modules } from './modules.js';
import { canChainStacks, GUEST_BYTES_PER_STACK } from './stacks.js';

/** Reads a program's module at once, or gives undefined if it is not installed. */
export type ReadProgram = (name: string) => Bytes | undefined;

const PROGRAM_NAME = /^[a-z0-9_-]+$/;
/** A page has room for few memories. */
const SPARES_KEPT = 3;

export class Engine {
  /** One whose sandbox has been freed, for the next. */
  spareHost: Host | undefined;
  readonly host: WebAssembly.Module;
  readonly #modules: Map<string, GuestModule>;
  readonly #readProgram: ReadProgram;
  /** The latest first. */
  #spares: Guest[] = [];
  /** Those whose wiping may not be done. */
  readonly #untidy = new Set<Guest>();

  constructor(
    { host, kernel }: Modules,
    readonly hasSmallStack: boolean,
    readProgram: ReadProgram,
  ) {
    this.host = host;
    this.#modules = new Map([['guest', kernel]]);
    this.#readProgram = readProgram;
  }

  /** How much of the guest's stack JavaScript can use before the engine's own would run out. */
  get jsStack(): number {
    const isCramped = this.hasSmallStack && !canChainStacks;
    return isCramped ? GUEST_BYTES_PER_STACK : STACK_SIZE - (512 << 10);
  }

  stackFor(isReplay: boolean): StackSize {
    if (!this.hasSmallStack || isReplay !== canChainStacks) return 'same';
    return isReplay ? 'larger' : 'smaller';
  }

  find(name: string): GuestModule | undefined {
    return this.#modules.get(name);
  }

  load(name: string): GuestModule | undefined {
    const bytes = PROGRAM_NAME.test(name) ? this.#readProgram(name) : undefined;
    if (bytes) this.#modules.set(name, compileProgram(bytes));
    return this.find(name);
  }

  newGuest(source: GuestModule, mostPages: number, onImport: OnImport): Guest {
    const spare = this.#spares.find((one) => one.source === source && one.mostPages === mostPages);
    if (!spare) return new Guest(source, mostPages, onImport);
    this.#spares = this.#spares.filter((one) => one !== spare);
    spare.onImport = onImport;
    return spare;
  }

  /** Takes one that has had no fault. */
  recycle(guest: Guest): void {
    // A memory cannot be made smaller again.
    if (guest.size > guest.source.pages * WASM_PAGE) return;
    guest.reset();
    this.#untidy.add(guest);
    this.#spares = [guest, ...this.#spares.slice(0, SPARES_KEPT - 1)];
  }

  /** Does a few microseconds of wiping. False if there is none to do. */
  tidy(): boolean {
    if (this.#untidy.size === 0) return false;
    const [guest] = this.#untidy;
    if (!guest!.wipeSome()) this.#untidy.delete(guest!);
    return true;
  }
}
