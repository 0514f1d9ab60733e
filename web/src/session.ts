// One sandbox, in its worker. The public methods are the requests that it takes.
import { EventKind } from './abi.js';
import { concat, decode, type Bytes } from './bytes.js';
import { HostFailure } from './errors.js';
import { Host, type Engine } from './host.js';
import type { LostRun, Mirror, Outbox, RawMoment, RawResult, Script, Setup } from './protocol.js';

/** A stuck guest takes what is held back with it, so only a flood of writes is held. */
const WRITES_POSTED_PER_POLL = 200;
/** Added to twice the timeout, for work outside a run: a replay can be slower than the run was. */
const SPARE_SECONDS = 10;
const LONGEST_WAIT_MS = 3_600_000;

type RawEvent = [kind: number, wait: number, id: number, tool: number, name: Bytes, params: Bytes];

export class Session {
  readonly #host: Host;
  readonly #outbox: Outbox;
  readonly #wake: () => void;
  #cancelled: Int32Array | null = null;
  #run: number | undefined;
  #silence = SPARE_SECONDS;
  #isReplay = false;
  #isAuditMuted = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writes = 0;
  #held: { stream: number; parts: Bytes[] } | undefined;

  /** `wake` must lead to `advance`. */
  constructor(engine: Engine, outbox: Outbox, wake: () => void) {
    this.#outbox = outbox;
    this.#wake = wake;
    this.#host = new Host(engine, {
      beforeGuest: () => outbox.send(),
      poll: () => this.#poll(),
      output: (stream, data) => this.#output(stream, data),
      audit: (entry) => this.#isAuditMuted || outbox.add({ type: 'audit', entry }),
      budget: (key, count) => outbox.add({ type: 'budget', key, count }),
    });
  }

  create(setup: Setup): void {
    const { tools, policy, grantId, env, redact, hasHandler, needsApproval, record } = setup;
    this.#cancelled = setup.cancelled;
    const [timeout] = this.#host.call<[number]>('setLimits', ...setup.limits);
    this.#silence = 2 * timeout + SPARE_SECONDS;
    const flags = [hasHandler, needsApproval, record];
    this.#host.call('create', tools, policy, grantId, env, redact, ...flags);
  }

  start(script: Script, stdin: Bytes | null): void {
    this.#expectSilence();
    this.#checkpoint();
    this.#host.call('start', script.language, script.code, stdin);
    this.#run = script.number;
  }

  answer(id: number, outcome: number, value: string | Bytes): void {
    this.#expectSilence();
    this.#host.call('answer', id, outcome, value);
  }

  decide(id: number, allow: boolean): void {
    this.#host.call('decide', id, allow);
  }

  cancel(run: number): void {
    if (run === this.#run) this.#host.call('cancel');
  }

  file(message: number, path: string, data: Bytes | null): Bytes {
    this.#expectSilence();
    try {
      const [reply] = this.#host.call<[Bytes]>('file', message, path, data);
      this.#checkpoint();
      return reply;
    } catch (error) {
      // A request that failed may have changed something too.
      if (error instanceof HostFailure) this.#checkpoint();
      throw error;
    }
  }

  canCall(method: string, params: string): { allowed: boolean; reason: string } {
    const [allowed, reason] = this.#host.call<[number, Bytes]>('canCall', method, params);
    return { allowed: allowed !== 0, reason: decode(reason) };
  }

  describe(): string {
    return decode(this.#host.call<[Bytes]>('describe')[0]);
  }

  recording(): Bytes {
    return this.#host.call<[Bytes]>('recording')[0];
  }

  replayOpen(setup: Setup, recording: Bytes): RawMoment[] {
    this.create(setup);
    this.#isReplay = true;
    const [length] = this.#host.call<[number]>('replayOpen', recording);
    return Array.from({ length }, (_, index) => this.#host.call<RawMoment>('replayEvent', index));
  }

  /** Takes over a replay from another worker. */
  replayResume(setup: Setup, recording: Bytes, count: number): void {
    this.replayOpen(setup, recording);
    this.replaySeek(count);
  }

  replaySeek(count: number): RawResult {
    this.#expectSilence();
    try {
      this.#host.call('replaySeek', count);
    } catch (error) {
      if (!(error instanceof HostFailure && this.#host.ranOutOfStack)) throw error;
      const why = "its script recursed deeper than this engine's stack allows; replay it in Node";
      const message = `the replay stopped at event ${error.number}: ${why}`;
      throw new HostFailure(error.kind, error.number, message);
    }
    return this.#host.call<RawResult>('result');
  }

  /** Takes over from another worker. */
  rebuild(setup: Setup, mirror: Mirror, lost: LostRun | undefined): void {
    this.#expectSilence();
    this.create(setup);
    for (const [key, count] of mirror.budgets) this.#host.call('restoreBudget', key, count);
    for (const part of mirror.journal) this.#host.call('restoreJournal', part);
    this.#host.call('restore', mirror.base, mirror.baseAt, mirror.lastCallId);
    if (!lost) return;
    // The trail already has this run's start.
    this.#isAuditMuted = true;
    this.start(lost.script, null);
    this.#isAuditMuted = false;
    this.#host.call('abandon', lost.limit, lost.out, lost.err, lost.made.text, lost.made.count);
    this.#host.call('next');
    this.#finish();
  }

  /** Takes the run in progress, if there is one, as far as it can go. */
  advance(): void {
    clearTimeout(this.#timer);
    if (this.#run === undefined) return;
    this.#outbox.add({ type: 'busy', seconds: this.#progress().seconds, isRun: true });
    for (;;) {
      const [kind, wait, id, tool, name, params] = this.#host.call<RawEvent>('next');
      this.#flushOutput();
      if (kind === EventKind.done) return this.#finish();
      if (kind === EventKind.paused) return;
      if (kind === EventKind.wait) {
        this.#timer = setTimeout(this.#wake, Math.min(Math.ceil(wait * 1000), LONGEST_WAIT_MS));
        return;
      }
      const call = { id, tool, method: decode(name), params: decode(params) };
      if (kind === EventKind.approve) this.#outbox.add({ type: 'approve', call });
      else this.#outbox.add({ type: 'call', call, made: this.#progress().made });
    }
  }

  #progress() {
    const [seconds, text, count] = this.#host.call<[number, Bytes, number]>('progress');
    return { seconds, made: { text, count } };
  }

  #finish(): void {
    this.#run = undefined;
    this.#flushOutput();
    const result = this.#host.call<RawResult>('result');
    this.#expectSilence();
    this.#checkpoint();
    this.#outbox.add({ type: 'done', result }, result[0], result[1]);
  }

  /** Comes before each reply, so that whatever the owner has been told of outlives this worker. */
  #checkpoint(): void {
    if (this.#isReplay) return;
    const values = this.#host.call<[Bytes, number, number, Bytes] | []>('checkpoint');
    if (values.length === 0) return;
    const [base, baseAt, kept, added] = values;
    if (base.length + added.length === 0) return;
    this.#outbox.add({ type: 'checkpoint', base, baseAt, kept, added }, base, added);
  }

  #expectSilence(): void {
    this.#outbox.add({ type: 'busy', seconds: this.#silence, isRun: false });
  }

  #poll(): boolean {
    this.#flushOutput();
    if (this.#run === undefined) this.#expectSilence();
    this.#outbox.send();
    return !this.#cancelled || Atomics.load(this.#cancelled, 0) !== this.#run;
  }

  #output(stream: number, data: Bytes): void {
    if (++this.#writes <= WRITES_POSTED_PER_POLL) {
      this.#outbox.add({ type: 'output', stream, data }, data);
      return this.#outbox.send();
    }
    if (this.#held?.stream !== stream) this.#postHeld();
    this.#held ??= { stream, parts: [] };
    this.#held.parts.push(data);
  }

  #postHeld(): void {
    const held = this.#held;
    this.#held = undefined;
    if (held) this.#outbox.add({ type: 'output', stream: held.stream, data: concat(held.parts) });
  }

  #flushOutput(): void {
    this.#postHeld();
    this.#writes = 0;
  }
}
