// Notices a worker that has stopped answering.
import { now } from './clock.js';
import { platform } from './platform.js';

/** Longer than the host itself gives a guest to heed a stop. */
const GRACE_MS = 600;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Its deadline moves with each tool call, so its timer is set again only if that would be late. */
export class Watchdog {
  readonly #onStuck: () => void;
  #deadline = Infinity;
  #isInGrace = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAt = Infinity;

  constructor(onStuck: () => void) {
    this.#onStuck = onStuck;
  }

  expect(seconds: number): void {
    this.#isInGrace = false;
    this.#setDeadline(now() + seconds * 1000);
  }

  rest(): void {
    this.#deadline = Infinity;
  }

  /** For good. */
  stop(): void {
    clearTimeout(this.#timer);
  }

  #setDeadline(deadline: number): void {
    this.#deadline = deadline;
    if (deadline >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = deadline;
    const wait = Math.min(Math.ceil(deadline - now()), LONGEST_TIMER_MS);
    this.#timer = platform.setAlarm(() => this.#check(), Math.max(wait, 0));
  }

  /** In two stages, so that if this thread was the one held up, it first reads its messages. */
  #check(): void {
    this.#timerAt = Infinity;
    if (now() < this.#deadline) return this.#setDeadline(this.#deadline);
    if (this.#isInGrace) return this.#onStuck();
    this.#isInGrace = true;
    this.#setDeadline(now() + GRACE_MS);
  }
}
