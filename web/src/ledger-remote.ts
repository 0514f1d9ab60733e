// A worker's end of the ledger. It waits for the owner's answers if the two share memory. If not,
// it reads a copy, and the owner checks afterwards that what it read was current.
import { LedgerState, Signal, type Counts, type Notice, type Outbox } from './protocol.js';

export class RemoteLedger {
  /** That of its copy. */
  edition = 0;
  #copy: Counts = new Map();
  #reads: Counts = new Map();
  #writes: Counts = new Map();

  constructor(
    private readonly outbox: Outbox,
    private readonly signals: Int32Array | null,
  ) {}

  replace(counts: Counts, edition: number): void {
    this.#copy = counts;
    this.edition = edition;
  }

  read(key: string): bigint | undefined {
    const known = this.#writes.get(key) ?? this.#reads.get(key);
    if (known !== undefined) return known;
    const { signals } = this;
    if (signals && !this.#ask(signals, { type: 'read', key })) return undefined;
    const count = signals
      ? new BigUint64Array(signals.buffer, 4 * Signal.ledgerCount)[0]!
      : (this.#copy.get(key) ?? 0n);
    this.#reads.set(key, count);
    return count;
  }

  write(key: string, count: bigint): void {
    this.#writes.set(key, count);
  }

  end(commit: boolean, mayFail: boolean): boolean {
    const writes: Counts = commit ? this.#writes : new Map();
    const notice = { type: 'commit', reads: this.#reads, writes, edition: this.edition } as const;
    this.#reads = new Map();
    this.#writes = new Map();
    if (!this.signals) for (const [key, count] of writes) this.#copy.set(key, count);
    else if (mayFail) return this.#ask(this.signals, notice);
    this.outbox.add(notice);
    return true;
  }

  #ask(signals: Int32Array, notice: Notice): boolean {
    Atomics.store(signals, Signal.ledgerState, LedgerState.waiting);
    this.outbox.add(notice);
    this.outbox.ask(() => Atomics.load(signals, Signal.ledgerState) !== LedgerState.waiting);
    let state;
    while ((state = Atomics.load(signals, Signal.ledgerState)) === LedgerState.waiting) {
      Atomics.wait(signals, Signal.ledgerState, LedgerState.waiting);
    }
    return state === LedgerState.done;
  }
}
