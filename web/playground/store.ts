// What outlasts a reload, in the browser's IndexedDB.
import { clear, entries, setMany } from 'idb-keyval';
import { byId, messageOf } from './dom.js';
import type { Piece } from './output.js';
import type { Drafts } from './script-view.js';
import type { Snapshot } from './session.js';

export interface Stored {
  sandbox: Snapshot;
  drafts: Drafts;
  policyDraft: string;
  terminal: { history: string[]; pieces: Piece[] };
  audit: string[];
}

const LOCK_WAIT_MS = 2000;
const WRITE_DELAY_MS = 300;

/** Two tabs would write over each other, so only the first one writes. */
function becomeWriter(): Promise<boolean> {
  return new Promise((resolve) => {
    const hold = () => new Promise(() => resolve(true));
    const signal = AbortSignal.timeout(LOCK_WAIT_MS);
    if (!navigator.locks) return resolve(true);
    navigator.locks.request('amla-playground', { signal }, hold).catch(() => resolve(false));
  });
}

class Store {
  /** By key, what gives each value that has yet to be written. */
  readonly #changed = new Map<string, () => unknown>();
  /** Why nothing is written, if that is so. */
  #obstacle = '';
  #isWriting = false;

  async open(): Promise<Partial<Stored>> {
    addEventListener('beforeunload', (event) => {
      if (this.#changed.size > 0 || this.#isWriting) event.preventDefault();
    });
    if (!(await becomeWriter())) this.stop('the playground is open in another tab');
    try {
      return Object.fromEntries(await entries());
    } catch (error) {
      this.stop(messageOf(error));
      return {};
    }
  }

  stop(obstacle: string): void {
    this.#obstacle = obstacle;
    byId('saved').textContent = `Not saved: ${obstacle}`;
  }

  /** `read` is called a moment later, once for any number of changes. */
  put<Key extends keyof Stored>(key: Key, read: () => Stored[Key] | Promise<Stored[Key]>): void {
    this.#changed.set(key, read);
    if (!this.#isWriting && !this.#obstacle) void this.#write();
  }

  async reset(): Promise<void> {
    this.stop('starting over');
    await clear();
    this.#changed.clear();
    this.#isWriting = false;
    location.reload();
  }

  async #write(): Promise<void> {
    this.#isWriting = true;
    byId('saved').textContent = 'Saving…';
    while (this.#changed.size > 0 && !this.#obstacle) {
      await new Promise((resolve) => setTimeout(resolve, WRITE_DELAY_MS));
      const batch = [...this.#changed];
      this.#changed.clear();
      try {
        const values: [string, unknown][] = [];
        for (const [key, read] of batch) values.push([key, await read()]);
        if (!this.#obstacle) await setMany(values);
      } catch (error) {
        // The next change tries them all again.
        for (const [key, read] of batch) if (!this.#changed.has(key)) this.#changed.set(key, read);
        byId('saved').textContent = `Not saved: ${messageOf(error)}`;
        break;
      }
    }
    if (this.#changed.size === 0 && !this.#obstacle) {
      byId('saved').textContent = 'Saved in this browser';
    }
    this.#isWriting = false;
  }
}

export const store = new Store();
