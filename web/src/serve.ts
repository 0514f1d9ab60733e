// A worker's life: it keeps some sandboxes, and answers their requests.
import { Limit } from './abi.js';
import type { Bytes } from './bytes.js';
import { HostFailure } from './errors.js';
import { isStackOverflow } from './guest.js';
import { Engine, type ReadProgram } from './host.js';
import type { FromWorker, Outbox, Report, Request, ToWorker } from './protocol.js';
import { Session, type Folders } from './session.js';

type Post = (message: FromWorker, transfer: ArrayBuffer[]) => void;

/** Returns the handler of the worker's messages. */
export function serve(
  post: Post,
  readProgram: ReadProgram,
  folders?: Folders,
): (message: ToWorker) => void {
  const sessions = new Map<number, Session>();
  let engine: Engine;
  let signals: Int32Array | null;
  let isBroken = false;
  let seat = 0;
  const reports: Report[] = [];
  const buffers: ArrayBuffer[] = [];
  const outbox: Outbox = {
    add(report, ...moved) {
      reports.push(report);
      buffers.push(...moved.map((bytes) => bytes.buffer));
    },
    send() {
      if (reports.length === 0) return;
      post({ type: 'reports', seat, reports: reports.splice(0) }, buffers.splice(0));
    },
  };

  function answer(session: Session, { method, args }: Request): void {
    try {
      const value = (session[method] as (...args: unknown[]) => unknown)(...args);
      outbox.add(
        { type: 'reply', value },
        ...(value instanceof Uint8Array ? [value as Bytes] : []),
      );
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
      outbox.add({ type: 'failure', failure: error });
    }
  }

  function work(forSeat: number, request?: Request): void {
    if (isBroken) return;
    seat = forSeat;
    const isNew = !sessions.has(seat);
    try {
      const session =
        sessions.get(seat) ??
        new Session({ engine, outbox, signals, folders }, () => work(forSeat));
      sessions.set(seat, session);
      if (request?.news) session.learn(request.news);
      if (request) answer(session, request);
      session.advance();
      outbox.add({ type: 'idle' });
    } catch (error) {
      isBroken = true;
      const limit = isStackOverflow(error) ? Limit.recursion : Limit.crash;
      const isFull = isNew && error instanceof RangeError && !isStackOverflow(error);
      outbox.add(isFull ? { type: 'full' } : { type: 'broken', limit, cause: String(error) });
    }
    outbox.send();
  }

  return (message) => {
    switch (message.type) {
      case 'boot':
        engine = new Engine(message.modules, message.jsStack, readProgram);
        signals = message.signals;
        return post({ type: 'ready' }, []);
      case 'request':
        return work(message.seat, message.request);
      case 'drop':
        if (!isBroken) sessions.get(message.seat)?.free();
        return void sessions.delete(message.seat);
    }
  };
}
