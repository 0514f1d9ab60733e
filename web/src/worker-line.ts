// The owner's thread as it listens to a worker. It runs no script, and gives way to its event loop.
import { Channel, Side, Spinner } from './channel.js';
import { now } from './clock.js';
import { platform, type Thread } from './platform.js';
import type { FromWorker, ToWorker } from './protocol.js';

/** The longest that all lines together keep the event loop from turning. */
const TURN_MS = 1;
/** How long after a request it may block for the answer. */
const DOZE_MS = 0.5;
/** Enough for the promises of a ledger that answers at once, which the worker may be waiting for. */
const LOOKS_BEFORE_DOZING = 16;

let turn: { end: number; next: Promise<void> } | undefined;

function currentTurn(time: number) {
  return (turn ??= {
    end: time + TURN_MS,
    next: new Promise((resolve) => platform.defer(() => resolve((turn = undefined)))),
  });
}

export class WorkerLine {
  readonly thread: Thread;
  readonly #channel: Channel<ToWorker, FromWorker>;
  readonly #spinner = new Spinner();
  #askedAt = 0;
  #isShared = false;
  #isListening = false;

  constructor(onMessage: (message: FromWorker) => void, onError: (cause: string) => void) {
    this.thread = platform.spawn((posted) => {
      this.#channel.take(posted);
      this.#listen();
    }, onError);
    this.#channel = new Channel(Side.owner, (posted) => this.thread.post(posted), onMessage);
  }

  /** The worker must have been sent that memory. */
  share(memory: SharedArrayBuffer): void {
    this.#channel.share(memory);
    this.#isShared = true;
  }

  send(message: ToWorker): void {
    this.#channel.send(message);
  }

  /** Sends a message whose answer may come at once. */
  ask(message: ToWorker): void {
    this.#channel.send(message);
    this.#spinner.expect();
    if (platform.mayBlock) this.#askedAt = now();
    this.#listen();
  }

  #listen(): void {
    if (this.#isShared && !this.#isListening) void this.#watchRing();
  }

  async #watchRing(): Promise<void> {
    const channel = this.#channel;
    this.#isListening = true;
    channel.wake();
    try {
      for (let emptyLooks = 0; ;) {
        // Promises go on meanwhile, such as a tool's, or those that listen to other workers.
        await undefined;
        const time = now();
        const { end, next } = currentTurn(time);
        if (time > end) {
          await next;
        } else if (channel.poll()) {
          emptyLooks = 0;
        } else if (!channel.isOtherBusy || channel.hasPost) {
          this.#spinner.end(time);
          if (channel.sleep()) return;
        } else if (this.#spinner.goesOn(time)) {
          channel.linger();
        } else if (!platform.mayBlock || time >= this.#askedAt + DOZE_MS) {
          if (channel.sleep()) return;
        } else if (++emptyLooks > LOOKS_BEFORE_DOZING) {
          emptyLooks = 0;
          channel.doze(Math.min(this.#askedAt + DOZE_MS, end) - time, true);
        }
      }
    } finally {
      this.#isListening = false;
    }
  }
}
