// What the sandboxes of a worker have in common: the modules, and instances to use again.
import { STACK_SIZE, WASM_PAGE } from './abi.js';
import type { Bytes } from './bytes.js';
import { Guest, type OnImport, type StackSize } from './guest.js';
import type { Host } from './host.js';
import { compileProgram, type GuestModule, type Modules } from './modules.js';
import { canChainStacks, GUEST_BYTES_PER_STACK } from './stacks.js';

/** Reads a program's module at once, or gives undefined if it is not installed. Most need no location. */
export type ReadProgram = (name: string, location?: string) => Bytes | undefined;

const PROGRAM_NAME = /^[a-z0-9_-]+$/;
/** Each worker would hold a larger one twice over: as the spare, and as the image to wipe it with. */
const LARGEST_SPARE = 64 << 20;

/** Only the latest of each is kept, since a page has room for few memories. */
interface Spares {
  kernel?: Guest;
  program?: Guest;
}

export class Engine {
  /** One whose sandbox has been freed, for the next. */
  spareHost: Host | undefined;
  readonly host: WebAssembly.Module;
  readonly #modules: Map<string, GuestModule>;
  readonly #readProgram: ReadProgram;
  readonly #spares: Spares = {};
  /** Those whose wiping may not be done, even if they have been handed out. */
  readonly #untidy: Spares = {};

  constructor(
    { host, kernel }: Modules,
    readonly hasSmallStack: boolean,
    readProgram: ReadProgram,
    /** Where the Python that has pandas is, if that is to be used. */
    readonly pandas?: string,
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
    const location = name === 'python-pandas' ? this.pandas : undefined;
    const bytes = PROGRAM_NAME.test(name) ? this.#readProgram(name, location) : undefined;
    if (bytes) this.#modules.set(name, compileProgram(bytes));
    return this.find(name);
  }

  newGuest(source: GuestModule, mostPages: number, onImport: OnImport): Guest {
    const kind = this.#kindOf(source);
    const spare = this.#spares[kind];
    if (spare?.source !== source || spare.mostPages !== mostPages) {
      return new Guest(source, mostPages, onImport);
    }
    this.#spares[kind] = undefined;
    spare.onImport = onImport;
    return spare;
  }

  /** Takes one that has had no fault. */
  recycle(guest: Guest): void {
    // A memory cannot be made smaller again.
    if (guest.size > Math.min(guest.source.pages * WASM_PAGE, LARGEST_SPARE)) return;
    guest.reset();
    const kind = this.#kindOf(guest.source);
    this.#spares[kind] = this.#untidy[kind] = guest;
  }

  /** Does a few microseconds of wiping. False if there is none to do. */
  tidy(): boolean {
    const untidy = this.#untidy;
    if (untidy.kernel?.wipeSome() || untidy.program?.wipeSome()) return true;
    untidy.kernel = untidy.program = undefined;
    return false;
  }

  #kindOf(source: GuestModule): keyof Spares {
    return source === this.find('guest') ? 'kernel' : 'program';
  }
}
