// The owner's end of a worker: requests, and replacing a worker that has stopped answering.
import { Limit } from './abi.js';
import { SandboxError, toError } from './errors.js';
import { takeWorker, type PooledWorker } from './pool.js';
import type { FromWorker, Method, Notice, Request } from './protocol.js';
import type { Session } from './session.js';

export interface Owner {
  notice(notice: Notice): void;
  /** The request that brings a new worker to where the last one was. `limit` is why it ended. */
  rebuild(limit: number): Request;
  closed(reason: SandboxError): void;
}

interface Pending {
  request: Request;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** Longer than the host itself gives a guest to heed a stop. */
const GRACE_MS = 600;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function makeRequest<Name extends Method>(
  method: Name,
  ...args: Parameters<Session[Name]>
): Request {
  return { type: 'request', method, args };
}

export class Link {
  readonly #owner: Owner;
  #worker: PooledWorker | undefined;
  #pending: Pending[] = [];
  #closedBy: SandboxError | undefined;
  #isRebuilding = false;
  #watchdog: ReturnType<typeof setTimeout> | undefined;
  #isComputing = false;
  #hasRun = false;
  #isCancelling = false;

  constructor(owner: Owner) {
    this.#owner = owner;
  }

  /** Takes a worker and makes the first request, which must succeed for the link to stay open. */
  async open<Name extends Method>(method: Name, ...args: Parameters<Session[Name]>) {
    this.#attach(await takeWorker());
    try {
      return await this.request(method, ...args);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  request<Name extends Method>(method: Name, ...args: Parameters<Session[Name]>) {
    return new Promise<ReturnType<Session[Name]>>((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      const request = makeRequest(method, ...args);
      this.#worker?.thread.post(request);
      this.#pending.push({ request, resolve, reject });
      this.#keepAlive();
    });
  }

  setRunning(hasRun: boolean): void {
    this.#hasRun = hasRun;
    this.#isCancelling = false;
    this.#keepAlive();
  }

  /** From now on, the run gets only the grace period. */
  hurry(): void {
    if (this.#isCancelling) return;
    this.#isCancelling = true;
    if (this.#isComputing) this.#watch(0);
  }

  close(reason = new SandboxError('the sandbox is closed')): void {
    if (this.#closedBy) return;
    this.#closedBy = reason;
    clearTimeout(this.#watchdog);
    if (this.#hasRun || this.#pending.length > 0) this.#worker?.terminate();
    else this.#worker?.giveBack();
    this.#worker = undefined;
    for (const pending of this.#pending.splice(0)) pending.reject(reason);
    this.#owner.closed(reason);
  }

  #keepAlive(): void {
    this.#worker?.thread.keepAlive(this.#hasRun || this.#pending.length > 0);
  }

  #attach(worker: PooledWorker): void {
    this.#worker = worker;
    worker.onMessage = (message) => this.#receive(message);
    worker.onError = (cause) => void this.#replaceWorker(Limit.crash, cause);
  }

  #receive(message: FromWorker): void {
    switch (message.type) {
      case 'reply':
        this.#pending.shift()?.resolve(message.value);
        return this.#keepAlive();
      case 'failure':
        this.#pending.shift()?.reject(toError(message.failure));
        return this.#keepAlive();
      case 'busy':
        this.#isComputing = message.isRun;
        return this.#watch(message.isRun && this.#isCancelling ? 0 : message.seconds);
      case 'idle':
        this.#isComputing = false;
        return clearTimeout(this.#watchdog);
      case 'broken':
        return void this.#replaceWorker(message.limit, message.cause);
      case 'ready':
        return;
      default:
        this.#owner.notice(message);
    }
  }

  /** In two stages, so that if this thread was the one held up, it first reads its messages. */
  #watch(seconds: number): void {
    const expire = () => {
      const limit = this.#isCancelling ? Limit.cancelled : Limit.timeout;
      void this.#replaceWorker(limit, 'it stopped answering');
    };
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(
      () => (this.#watchdog = setTimeout(expire, GRACE_MS)),
      Math.min(Math.max(seconds * 1000, 0), LONGEST_TIMER_MS),
    );
  }

  async #replaceWorker(limit: number, cause: string): Promise<void> {
    clearTimeout(this.#watchdog);
    this.#worker?.terminate();
    this.#worker = undefined;
    if (this.#isRebuilding) return this.#giveUp(cause);
    // A request is answered before its run goes on, so during a run none of them had been begun.
    if (!this.#isComputing) {
      this.#pending.shift()?.reject(new SandboxError(`the sandbox's worker failed: ${cause}`));
    }
    this.#isComputing = false;
    this.#isRebuilding = true;
    this.#pending.unshift({
      request: this.#owner.rebuild(limit),
      resolve: () => (this.#isRebuilding = false),
      reject: (error) => this.#giveUp(error.message),
    });
    try {
      const worker = await takeWorker();
      if (this.#closedBy) return worker.giveBack();
      this.#attach(worker);
      for (const { request } of this.#pending) worker.thread.post(request);
      this.#keepAlive();
    } catch (error) {
      this.#giveUp(String(error));
    }
  }

  #giveUp(cause: string): void {
    this.close(new SandboxError(`the sandbox could not be rebuilt: ${cause}`));
  }
}
