// A worker's life: it keeps some sandboxes, and answers their requests.
import { Limit } from './abi.js';
import type { Bytes } from './bytes.js';
import { Channel, Side, Spinner, type Posted } from './channel.js';
import { now } from './clock.js';
import { Engine, type ReadProgram } from './engine.js';
import { HostFailure } from './errors.js';
import { isStackOverflow } from './guest.js';
import type { FromWorker, Outbox, Report, Request, ToWorker } from './protocol.js';
import { Session, type Folders } from './session.js';

type Post = (posted: Posted<FromWorker>, transfer: ArrayBuffer[]) => void;

const DOZE_MS = 10;
const LONGEST_WAIT_MS = 3_600_000;

/** Returns the handler of the worker's messages. */
export function serve(
  post: Post,
  readProgram: ReadProgram,
  folders?: Folders,
): (posted: Posted<ToWorker>) => void {
  const sessions = new Map<number, Session>();
  let engine: Engine;
  let signals: Int32Array | null;
  let isBroken = false;
  let seat = 0;
  /** When the run in that seat must go on. Only the worker's holder can have one that waits. */
  let wakeAt: number | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isShared = false;
  const spinner = new Spinner();
  const ledgerSpinner = new Spinner();
  const channel = new Channel<FromWorker, ToWorker>(
    Side.worker,
    (posted, moved) =>
      post(
        posted,
        moved.map((bytes) => bytes.buffer),
      ),
    receive,
  );
  let reports: Report[] = [];
  let movedParts: Bytes[] = [];
  const outbox: Outbox = {
    add(report, ...moved) {
      reports.push(report);
      movedParts.push(...moved);
    },
    send() {
      if (reports.length === 0) return;
      channel.send({ type: 'reports', seat, reports }, movedParts);
      reports = [];
      movedParts = [];
    },
    ask(isAnswered) {
      outbox.send();
      channel.hurry();
      if (isShared) ledgerSpinner.expect();
      while (!isAnswered()) if (!ledgerSpinner.goesOn(now())) return;
      ledgerSpinner.end(now());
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
    wakeAt = undefined;
    const isNew = !sessions.has(seat);
    try {
      const session = sessions.get(seat) ?? new Session({ engine, outbox, signals, folders });
      sessions.set(seat, session);
      if (request?.news) session.learn(request.news);
      if (request) answer(session, request);
      const wait = session.advance();
      if (wait !== undefined) wakeAt = now() + wait * 1000;
      outbox.add({ type: 'idle' });
    } catch (error) {
      isBroken = true;
      const limit = isStackOverflow(error) ? Limit.recursion : Limit.crash;
      const isFull = isNew && error instanceof RangeError && !isStackOverflow(error);
      outbox.add(isFull ? { type: 'full' } : { type: 'broken', limit, cause: String(error) });
    }
    outbox.send();
  }

  function receive(message: ToWorker): void {
    switch (message.type) {
      case 'boot':
        engine = new Engine(message.modules, message.hasSmallStack, readProgram, message.pandas);
        signals = message.signals;
        if (message.ring) channel.share(message.ring);
        isShared = message.ring !== null;
        return channel.send({ type: 'ready' });
      case 'request':
        return work(message.seat, message.request);
      case 'drop':
        if (!isBroken) sessions.get(message.seat)?.free();
        return void sessions.delete(message.seat);
    }
  }

  /** Handles what is in the ring or soon comes, and uses the pauses to wipe closed sandboxes. */
  function watchRing(): void {
    channel.wake();
    spinner.expect();
    for (let hasDozed = false; ;) {
      const time = now();
      if (channel.poll()) {
        spinner.end(time);
        spinner.expect();
        hasDozed = false;
      } else if (channel.hasPost || hasDozed) {
        spinner.end(time);
        if (channel.sleep()) return;
      } else if (!engine.tidy() && !spinner.goesOn(time)) {
        channel.doze(Math.min(DOZE_MS, (wakeAt ?? Infinity) - time), false);
        hasDozed = true;
      }
    }
  }

  /** Comes last in each of the worker's tasks. */
  function rest(): void {
    if (isShared) watchRing();
    else while (engine.tidy());
    clearTimeout(timer);
    if (wakeAt === undefined) return;
    const wake = () => {
      work(seat);
      rest();
    };
    timer = setTimeout(wake, Math.min(Math.ceil(wakeAt - now()), LONGEST_WAIT_MS));
  }

  return (posted) => {
    channel.take(posted);
    rest();
  };
}
