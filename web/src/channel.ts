// One end of the line between a worker and its owner. Waking a thread with postMessage takes far
// longer than a tool call does. So where the two share memory, short messages go through a ring in
// it, and an end that expects one watches the ring for a moment. It may then doze, which frees
// its core but not its event loop, before it sleeps until something is posted.
import type { Bytes } from './bytes.js';
import { Packing } from './packing.js';

/** What postMessage carries: a message that is not in the ring, or null to wake the other end. */
export type Posted<Message> = Message | null;

const LOOKS_AT_ONCE = 50;
const SLOTS = 32;
/** Not a power of two, or the slots' first bytes would compete for the processor's cache. */
const SLOT_SIZE = (16 << 10) + 192;
/** A ring starts with these 32-bit words, in three cache lines. */
const Word = { written: 0, posted: 1, handled: 16, reader: 32, size: 48 } as const;
/** What a ring's reader does. One that awaits dozes until the other end has finished, or posts. */
const Reader = { sleeps: 0, watches: 1, dozes: 2, awaits: 3 } as const;
const RING_SIZE = 4 * Word.size + SLOTS * SLOT_SIZE;

export const CHANNEL_SIZE = 2 * RING_SIZE;
export const Side = { owner: 0, worker: 1 } as const;

/** The address of a message's slot, which starts with how many messages were posted before it. */
function slotOf(ring: number, count: number): number {
  return 4 * (ring + Word.size) + (count & (SLOTS - 1)) * SLOT_SIZE;
}

/** Messages arrive in the order that they were sent, whichever way each goes. */
export class Channel<Sent, Received> {
  readonly #post: (posted: Posted<Sent>, moved: Bytes[]) => void;
  readonly #deliver: (message: Received) => void;
  #shared: { words: Int32Array; packing: Packing } | undefined;
  /** The first word of each ring. */
  readonly #out: number;
  readonly #in: number;
  // These counts wrap at 32 bits.
  #written = 0;
  #read = 0;
  #postsSent = 0;
  #postsTaken = 0;

  constructor(
    side: number,
    post: (posted: Posted<Sent>, moved: Bytes[]) => void,
    deliver: (message: Received) => void,
  ) {
    this.#out = (side * RING_SIZE) / 4;
    this.#in = ((1 - side) * RING_SIZE) / 4;
    this.#post = post;
    this.#deliver = deliver;
  }

  /** Until this, and without it, every message is posted. */
  share(memory: SharedArrayBuffer): void {
    this.#shared = { words: new Int32Array(memory), packing: new Packing(memory) };
  }

  /** The message's `moved` parts may be handed over instead of copied. */
  send(message: Sent, moved: Bytes[] = []): void {
    if (this.#write(message)) return;
    this.#post(message, moved);
    this.#postsSent = (this.#postsSent + 1) | 0;
    if (!this.#shared) return;
    Atomics.store(this.#shared.words, this.#out + Word.posted, this.#postsSent);
    this.#rouse(Reader.dozes);
    this.hurry();
  }

  /** Has the other end read now what it would leave until this one has finished. */
  hurry(): void {
    if (this.#shared) this.#rouse(Reader.awaits);
  }

  /** For all that postMessage brings. */
  take(posted: Posted<Received>): void {
    if (posted === null) return;
    while (this.poll());
    this.#postsTaken = (this.#postsTaken + 1) | 0;
    this.#deliver(posted);
  }

  /** Delivers the ring's next message, if it has one. */
  poll(): boolean {
    if (!this.#hasMessage()) return false;
    const { words, packing } = this.#shared!;
    const message = packing.unpack(slotOf(this.#in, this.#read) + 4) as Received;
    this.#read = (this.#read + 1) | 0;
    this.#deliver(message);
    Atomics.store(words, this.#in + Word.handled, this.#read);
    this.hurry();
    return true;
  }

  /** Whether the other end has yet to finish with something in the ring. */
  get isOtherBusy(): boolean {
    const words = this.#shared?.words;
    return words !== undefined && Atomics.load(words, this.#out + Word.handled) !== this.#written;
  }

  /** Whether something posted is on its way, which only the event loop can bring. */
  get hasPost(): boolean {
    const words = this.#shared?.words;
    return !words || ((Atomics.load(words, this.#in + Word.posted) - this.#postsTaken) | 0) > 0;
  }

  /** Blocks for that long at most, until a message comes or else until the other end finishes. */
  doze(milliseconds: number, untilFinished: boolean): void {
    const { words } = this.#shared!;
    const state = untilFinished ? Reader.awaits : Reader.dozes;
    Atomics.store(words, this.#in + Word.reader, state);
    if (!this.#hasMessage() && !this.hasPost && (!untilFinished || this.isOtherBusy)) {
      Atomics.wait(words, this.#in + Word.reader, state, milliseconds);
    }
    this.wake();
  }

  /** Waits a few microseconds at most for the other end to write or to finish. */
  linger(): void {
    for (let look = 0; look < LOOKS_AT_ONCE && !this.#hasMessage() && this.isOtherBusy; look++);
  }

  /** Promises to poll until `sleep` succeeds, which spares the other end from waking this one. */
  wake(): void {
    if (this.#shared) Atomics.store(this.#shared.words, this.#in + Word.reader, Reader.watches);
  }

  /** False if a message has just come, so that polling must go on. */
  sleep(): boolean {
    if (this.#shared) Atomics.store(this.#shared.words, this.#in + Word.reader, Reader.sleeps);
    if (!this.#hasMessage()) return true;
    this.wake();
    return false;
  }

  #hasMessage(): boolean {
    const words = this.#shared?.words;
    if (!words || Atomics.load(words, this.#in + Word.written) === this.#read) return false;
    return words[slotOf(this.#in, this.#read) / 4] === this.#postsTaken;
  }

  #write(message: Sent): boolean {
    if (!this.#shared) return false;
    const { words, packing } = this.#shared;
    const unhandled = (this.#written - Atomics.load(words, this.#out + Word.handled)) | 0;
    const slot = slotOf(this.#out, this.#written);
    if (unhandled === SLOTS || !packing.pack(message, slot + 4, SLOT_SIZE - 4)) return false;
    words[slot / 4] = this.#postsSent;
    Atomics.store(words, this.#out + Word.written, (this.#written = (this.#written + 1) | 0));
    // The other end looks at the ring after each change of its state, so it cannot miss both.
    if (!this.#rouse(Reader.dozes) && this.#rouse(Reader.sleeps)) this.#post(null, []);
    return true;
  }

  /** True if the other end was in that state, which it now leaves. */
  #rouse(state: number): boolean {
    const { words } = this.#shared!;
    const at = this.#out + Word.reader;
    if (Atomics.compareExchange(words, at, state, Reader.watches) !== state) return false;
    if (state !== Reader.sleeps) Atomics.notify(words, at);
    return true;
  }
}

/** About twice what it takes to wake a thread. */
const SPIN_MS = 0.15;
const MOST_SKIPPED = 64;

/**
 * Says how long to watch the ring. That is wasted while the other thread has no core, or slow work,
 * so each spin in a row that brings nothing doubles the number of waits that go without one.
 */
export class Spinner {
  /** 0 unless it is spinning. */
  #until = 0;
  #maySpin = false;
  #penalty = 0;
  #skips = 0;

  /** Something may soon come. */
  expect(): void {
    this.#maySpin = true;
  }

  /** It has come. That says nothing for spinning if it was there at the first look. */
  end(time: number): void {
    if (this.#until) this.#judge(time < this.#until);
    this.#maySpin = false;
  }

  /** For when a look has found nothing. */
  goesOn(time: number): boolean {
    if (this.#maySpin && !this.#until && this.#skips-- <= 0) this.#until = time + SPIN_MS;
    this.#maySpin = false;
    if (this.#until && time >= this.#until) this.#judge(false);
    return this.#until !== 0;
  }

  #judge(wasInTime: boolean): void {
    this.#until = 0;
    this.#skips = wasInTime ? 0 : this.#penalty;
    this.#penalty = wasInTime ? 0 : Math.min(2 * this.#penalty + 1, MOST_SKIPPED);
  }
}
