// The owner's end of a sandbox's worker: requests, and going on in another worker.
import { Limit } from './abi.js';
import { SandboxError, toError } from './errors.js';
import { endIdleWorkers, Seat } from './pool.js';
import {
  Signal,
  type Method,
  type News,
  type Notice,
  type Report,
  type Request,
} from './protocol.js';
import type { Session } from './session.js';

export interface Owner {
  notice(notice: Notice): void;
  /** The request that brings a new worker to where the last one was. `limit` ended a run there. */
  rebuild(limit: number | undefined): Request;
  closed(reason: SandboxError): void;
  /** Goes with each request, as it is sent. */
  news?(isNewWorker: boolean): News | undefined;
}

interface Pending {
  request: Request;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

const MOST_TRIES_AT_ROOM = 3;

export function makeRequest<Name extends Method>(
  method: Name,
  ...args: Parameters<Session[Name]>
): Request {
  return { method, args };
}

const unclosed = new FinalizationRegistry<Link>((link) => link.close());

/** It is closed if its owner is collected, so whoever uses it must keep the owner. */
export class Link {
  readonly #owner: WeakRef<Owner>;
  /** The owner, while a request or a run is under way. */
  #busyOwner: Owner | undefined;
  readonly #seat = new Seat({
    granted: (isNew) => this.#takeWorker(isNew),
    receive: (report) => this.#receive(report),
    lost: (cause) => this.#replaceWorker(Limit.crash, cause),
    stuck: () =>
      this.#replaceWorker(
        this.#cancelled ? Limit.cancelled : Limit.timeout,
        'it stopped answering',
      ),
    refused: (error) => (this.#isOpen ? this.#giveUp(error.message) : this.close(error)),
  });
  #pending: Pending[] = [];
  #isOpen = false;
  #closedBy: SandboxError | undefined;
  #isRebuilding = false;
  #isComputing = false;
  #hasRun = false;
  #isPaused = false;
  /** The number of the run that is being cancelled, or 0. */
  #cancelled = 0;
  #triesAtRoom = 0;

  constructor(owner: Owner) {
    this.#owner = new WeakRef(owner);
    unclosed.register(owner, this, this);
  }

  /** Makes the first request, which must succeed for the link to stay open. */
  async open<Name extends Method>(method: Name, ...args: Parameters<Session[Name]>) {
    try {
      const value = await this.request(method, ...args);
      this.#isOpen = true;
      return value;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  request<Name extends Method>(method: Name, ...args: Parameters<Session[Name]>) {
    return new Promise<ReturnType<Session[Name]>>((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      const request = makeRequest(method, ...args);
      this.#busyOwner ??= this.#owner.deref();
      this.#pending.push({ request, resolve, reject });
      if (this.#seat.isHolding) this.#post(request, false);
      else if (!this.#isRebuilding) this.#seat.claim();
    });
  }

  /** The memory that its worker shares with this thread. */
  get signals(): Int32Array | null | undefined {
    return this.#seat.worker?.signals;
  }

  /** A run keeps its worker. While it is paused, that does not keep the process from ending. */
  setRunning(hasRun: boolean, isPaused = false): void {
    this.#hasRun = hasRun;
    this.#isPaused = isPaused;
    this.#cancelled = 0;
    this.#releaseIfIdle();
  }

  /** Tells the run to stop. From now on, it gets only the grace period. */
  hurry(run: number): void {
    if (this.#cancelled) return;
    this.#cancelled = run;
    this.#signalCancel();
    if (this.#isComputing) this.#watch(0);
  }

  close(reason = new SandboxError('the sandbox is closed')): void {
    if (this.#closedBy) return;
    this.#closedBy = reason;
    this.#seat.leave();
    for (const pending of this.#pending.splice(0)) pending.reject(reason);
    unclosed.unregister(this);
    this.#owner.deref()?.closed(reason);
  }

  #signalCancel(): void {
    const { signals } = this;
    if (signals && this.#seat.isHolding)
      Atomics.store(signals, Signal.cancelledRun, this.#cancelled);
  }

  #post(request: Request, isNewWorker: boolean): void {
    if (this.#isPaused) this.#seat.worker?.thread.keepAlive(true);
    request.news = this.#busyOwner?.news?.(isNewWorker);
    this.#seat.post(request);
  }

  #releaseIfIdle(): void {
    if (this.#isPaused && this.#pending.length === 0) this.#seat.worker?.thread.keepAlive(false);
    if (this.#hasRun || this.#pending.length > 0) return;
    this.#busyOwner = undefined;
    this.#seat.release();
  }

  #takeWorker(isNew: boolean): void {
    if (isNew && this.#isOpen && !this.#isRebuilding) this.#queueRebuild(undefined);
    this.#signalCancel();
    this.#pending.forEach(({ request }, index) => this.#post(request, isNew && index === 0));
  }

  #queueRebuild(limit: number | undefined): void {
    this.#busyOwner ??= this.#owner.deref();
    if (!this.#busyOwner) return this.close();
    this.#isRebuilding = true;
    const request = this.#busyOwner.rebuild(limit);
    this.#pending.unshift({
      request,
      resolve: () => (this.#isRebuilding = false),
      reject: (error) => this.#giveUp(error.message),
    });
  }

  #receive(report: Report): void {
    switch (report.type) {
      case 'reply':
        this.#triesAtRoom = 0;
        this.#pending.shift()?.resolve(report.value);
        return this.#releaseIfIdle();
      case 'failure':
        this.#pending.shift()?.reject(toError(report.failure));
        return this.#releaseIfIdle();
      case 'busy':
        this.#isComputing = report.isRun;
        return this.#watch(report.isRun && this.#cancelled ? 0 : report.seconds);
      case 'idle':
        this.#isComputing = false;
        return this.#seat.worker?.watchdog.rest();
      case 'broken':
        return this.#replaceWorker(report.limit, report.cause);
      case 'full':
        return this.#makeRoom();
      default:
        this.#owner.deref()?.notice(report);
    }
  }

  #watch(seconds: number): void {
    this.#seat.worker?.watchdog.expect(seconds);
  }

  #replaceWorker(limit: number, cause: string): void {
    const failure = new SandboxError(`the sandbox's worker failed: ${cause}`);
    if (!this.#isOpen) return this.close(failure);
    if (this.#isRebuilding) return this.#giveUp(cause);
    this.#seat.leave();
    const hasBegun = !this.#pending.some(({ request }) => request.method === 'start');
    // A request is answered before its run goes on, so during a run none of them had been begun.
    if (!this.#isComputing) this.#pending.shift()?.reject(failure);
    this.#isComputing = false;
    this.#queueRebuild(this.#hasRun && hasBegun ? limit : undefined);
    if (!this.#closedBy) this.#seat.claim();
  }

  #makeRoom(): void {
    if (++this.#triesAtRoom > MOST_TRIES_AT_ROOM) {
      return this.close(new SandboxError('there is not enough memory for a sandbox'));
    }
    endIdleWorkers();
    this.#seat.leave();
    this.#seat.claim();
  }

  #giveUp(cause: string): void {
    this.close(new SandboxError(`the sandbox could not be rebuilt: ${cause}`));
  }
}
