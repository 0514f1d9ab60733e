// Where budgets and decisions are kept, and the owner's end of a sandbox's use of that.
import { REVOKED_PREFIX } from './abi.js';
import { canShareMemory } from './platform.js';
import { LedgerState, Signal, type Counts, type News } from './protocol.js';
import { report } from './tools.js';

/** Counts by key. Each method may be async. If one fails, the call that was being checked is denied. */
export interface Ledger {
  /** Keeps other processes out until `end`. In this one, transactions take turns by themselves. */
  begin(): unknown;
  /** 0 for a key that was never set. */
  get(key: string): bigint | number | Promise<bigint | number>;
  set(key: string, count: bigint): unknown;
  end(commit: boolean): unknown;
}

// Saves name a ledger by the count "id".
const counts: Counts = new Map([
  ['id', (crypto.getRandomValues(new BigUint64Array(1))[0]! >> 11n) | 1n],
]);
let latestEdition = 1;

/** Nothing is set until it is known to stand, so there is nothing to undo. */
export const processLedger = {
  begin() {},
  get: (key: string) => counts.get(key) ?? 0n,
  set(key: string, count: bigint) {
    latestEdition++;
    if (count) counts.set(key, count);
    else counts.delete(key);
  },
  end() {},
} satisfies Ledger;

const turns = new WeakMap<Ledger, Promise<void>>();

/** Gives the function that writes some counts and ends the transaction. */
async function begin(ledger: Ledger): Promise<(writes: Counts) => Promise<void>> {
  const earlier = turns.get(ledger);
  let release!: () => void;
  turns.set(ledger, new Promise((resolve) => (release = resolve)));
  await earlier;
  try {
    await ledger.begin();
  } catch (error) {
    release();
    throw error;
  }
  return async (writes) => {
    let commit = false;
    try {
      for (const [key, count] of writes) await ledger.set(key, count);
      commit = writes.size > 0;
    } finally {
      await (async () => ledger.end(commit))().finally(release);
    }
  };
}

export async function setCount(ledger: Ledger, key: string, count: bigint): Promise<void> {
  await (
    await begin(ledger)
  )(new Map([[key, count]]));
}

/** Gives a waiting worker the outcome of some work. */
async function answer(signals: Int32Array, work: () => Promise<bigint | void>): Promise<void> {
  let state: number = LedgerState.done;
  try {
    new BigUint64Array(signals.buffer, 4 * Signal.ledgerCount)[0] = (await work()) ?? 0n;
  } catch (error) {
    report('the ledger failed', error);
    state = LedgerState.failed;
  }
  Atomics.store(signals, Signal.ledgerState, state);
  Atomics.notify(signals, Signal.ledgerState);
}

/** One sandbox's transactions. ledger-remote.ts is the other end. */
export class LedgerDesk {
  readonly #ledger: Ledger;
  #transaction: ReturnType<typeof begin> | undefined;
  readonly #written = new Set<string>();
  /** For a worker that reads a copy: the edition that it has, and the latest that proved stale. */
  #known = 0;
  #stale = -1;

  constructor(ledger: Ledger = processLedger) {
    this.#ledger = ledger;
  }

  read(key: string, signals: Int32Array): void {
    const transaction = (this.#transaction ??= begin(this.#ledger));
    void answer(signals, async () => {
      await transaction;
      if (key.startsWith(REVOKED_PREFIX) && counts.has(key)) return 1n;
      const count = BigInt(await this.#ledger.get(key));
      if (count !== BigInt.asUintN(64, count)) throw new RangeError(`${key} is ${count}`);
      return count;
    });
  }

  commit(reads: Counts, writes: Counts, edition: number, signals?: Int32Array | null): void {
    const isOwn = this.#ledger === processLedger;
    if (isOwn) for (const key of writes.keys()) this.#written.add(key);
    if (!signals) return this.#commitIfCurrent(reads, writes, edition);
    const transaction = this.#transaction ?? begin(this.#ledger);
    this.#transaction = undefined;
    const finish = async () => (await transaction)(writes);
    void (isOwn ? finish() : answer(signals, finish));
  }

  /** For when its worker has gone. */
  abandon(): void {
    this.#transaction
      ?.then((end) => end(new Map()))
      .catch((error) => report('the ledger failed', error));
    this.#transaction = undefined;
  }

  /** Whether what was checked against that copy of the ledger was checked against old counts. */
  isStale(edition: number): boolean {
    return edition <= this.#stale;
  }

  news(isNewWorker: boolean): News['ledger'] {
    if (canShareMemory || (this.#known === latestEdition && !isNewWorker)) return undefined;
    return { counts, edition: (this.#known = latestEdition) };
  }

  /** Drops the counts that it wrote under these prefixes, which nothing else can use. */
  forget(prefixes: () => string[]): void {
    for (const key of this.#written) {
      if (prefixes().some((prefix) => key.startsWith(prefix))) counts.delete(key);
    }
  }

  #commitIfCurrent(reads: Counts, writes: Counts, edition: number): void {
    if (
      this.isStale(edition) ||
      [...reads].some(([key, count]) => processLedger.get(key) !== count)
    ) {
      this.#stale = edition;
      return void latestEdition++;
    }
    const knowsAll = this.#known === latestEdition;
    for (const [key, count] of writes) processLedger.set(key, count);
    if (knowsAll) this.#known = latestEdition;
  }
}
