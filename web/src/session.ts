// One sandbox, in its worker. The public methods are the requests that it takes.
import { EventKind } from './abi.js';
import { concat, decode, type Bytes } from './bytes.js';
import { HostFailure } from './errors.js';
import { Host, type Argument, type Engine, type Value } from './host.js';
import type { LostRun, Mirror, Outbox, RawMoment, RawResult, Script, Setup } from './protocol.js';

/** A stuck guest takes what is held back with it, so only a flood of writes is held. */
const WRITES_POSTED_PER_POLL = 200;
/** Added to twice the timeout, for work outside a run: a replay can be slower than the run was. */
const SPARE_SECONDS = 10;
const LONGEST_LOAD_SECONDS = 600;
const LONGEST_WAIT_MS = 3_600_000;

type RawEvent = [kind: number, wait: number, id: number, tool: number, name: Bytes, params: Bytes];

export class Session {
  readonly #host: Host;
  readonly #outbox: Outbox;
  readonly #wake: () => void;
  /** The address of its AmlaSandbox. */
  #sandbox = 0;
  #busy = { until: 0, isRun: false };
  #cancelled: Int32Array | null = null;
  #run: number | undefined;
  #silence = SPARE_SECONDS;
  #isReplay = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writes = 0;
  #held: { stream: number; parts: Bytes[] } | undefined;

  /** `wake` must lead to `advance`. */
  constructor(engine: Engine, outbox: Outbox, wake: () => void) {
    this.#outbox = outbox;
    this.#wake = wake;
    this.#host = new Host(engine, {
      beforeGuest: () => outbox.send(),
      excuse: (load) => this.#excuse(load),
      poll: () => this.#poll(),
      output: (stream, data) => this.#output(stream, data),
      audit: (entry) => outbox.add({ type: 'audit', entry }),
      budget: (key, count) => outbox.add({ type: 'budget', key, count }),
    });
  }

  create(setup: Setup): void {
    const { tools, policy, grantId, env, redact, hasHandler, needsApproval, record } = setup;
    this.#cancelled = setup.cancelled;
    const [limits, timeout] = this.#host.call<[number, number]>('limitsNew', ...setup.limits);
    this.#silence = 2 * timeout + SPARE_SECONDS;
    const flags = [hasHandler, needsApproval, record];
    const settings = [limits, tools, policy, grantId, env, redact, ...flags];
    [this.#sandbox] = this.#host.call<[number]>('create', this.#host.engine, ...settings);
    this.#host.call('release', limits);
  }

  start(script: Script, stdin: Bytes | null): void {
    this.#expectSilence();
    this.#checkpoint();
    this.#call('start', script.language, script.code, stdin, script.lenient);
    this.#run = script.number;
  }

  answer(id: number, outcome: number, value: string | Bytes): void {
    this.#expectSilence();
    this.#call('answer', id, outcome, value);
  }

  fail(id: number, failure: number, detail: string): void {
    this.#expectSilence();
    this.#call('fail', id, failure, detail);
  }

  convert(id: number, params: string): void {
    this.#expectSilence();
    this.#call('convert', id, params);
  }

  withdraw(id: number): void {
    this.#expectSilence();
    this.#call('withdraw', id);
  }

  decide(id: number, allow: boolean): void {
    this.#call('decide', id, allow);
  }

  cancel(run: number): void {
    if (run === this.#run) this.#call('cancel');
  }

  file(message: number, path: string, data: Bytes | null): Bytes {
    this.#expectSilence();
    try {
      const [reply] = this.#call<[Bytes]>('file', message, path, data);
      this.#checkpoint();
      return reply;
    } catch (error) {
      // A request that failed may have changed something too.
      if (error instanceof HostFailure) this.#checkpoint();
      throw error;
    }
  }

  canCall(method: string, params: string): { allowed: boolean; reason: string } {
    const [allowed, reason] = this.#call<[number, Bytes]>('canCall', method, params);
    return { allowed: allowed !== 0, reason: decode(reason) };
  }

  describe(): string {
    return decode(this.#call<[Bytes]>('describe')[0]);
  }

  systemPrompt(): string {
    return decode(this.#call<[Bytes]>('systemPrompt')[0]);
  }

  render(
    out: string | Bytes,
    err: string,
    exitCode: number,
    attached: Bytes,
    budget: number,
  ): string {
    this.#expectSilence();
    const [text] = this.#call<[Bytes]>('render', out, err, exitCode, attached, budget);
    this.#checkpoint();
    return decode(text);
  }

  recording(): Bytes {
    return this.#call<[Bytes]>('recording')[0];
  }

  replayOpen(setup: Setup, recording: Bytes): RawMoment[] {
    this.create(setup);
    this.#isReplay = true;
    const [length] = this.#call<[number]>('replayOpen', recording);
    return Array.from({ length }, (_, index) => this.#call<RawMoment>('replayEvent', index));
  }

  /** Takes over a replay from another worker. */
  replayResume(setup: Setup, recording: Bytes, count: number): void {
    this.replayOpen(setup, recording);
    this.replaySeek(count);
  }

  replaySeek(count: number): RawResult {
    this.#expectSilence();
    try {
      this.#call('replaySeek', count);
    } catch (error) {
      if (!(error instanceof HostFailure && this.#host.ranOutOfStack)) throw error;
      const why = "its script recursed deeper than this engine's stack allows; replay it in Node";
      const message = `the replay stopped at event ${error.number}: ${why}`;
      throw new HostFailure(error.kind, error.number, message);
    }
    return this.#call<RawResult>('result');
  }

  /** Takes over from another worker. */
  rebuild(setup: Setup, mirror: Mirror, lost: LostRun | undefined): void {
    this.#expectSilence();
    this.create(setup);
    for (const [key, count] of mirror.budgets) this.#host.call('restoreBudget', key, count);
    this.#call('restore', concat(mirror.checkpoints));
    if (!lost) return;
    const { script, progress, lastCallId, limit, out, err } = lost;
    this.#call('abandon', script.language, script.code, progress, lastCallId, limit, out, err);
    this.#finish();
  }

  /** Takes the run in progress, if there is one, as far as it can go. */
  advance(): void {
    clearTimeout(this.#timer);
    if (this.#run === undefined) return;
    this.#expect(this.#progress()[1], true);
    for (;;) {
      const [kind, wait, id, tool, name, params] = this.#call<RawEvent>('next');
      this.#flushOutput();
      if (kind === EventKind.done) return this.#finish();
      if (kind === EventKind.paused) return;
      if (kind === EventKind.wait) {
        this.#timer = setTimeout(this.#wake, Math.min(Math.ceil(wait * 1000), LONGEST_WAIT_MS));
        return;
      }
      const call = { id, tool, method: decode(name), params: decode(params) };
      if (kind === EventKind.approve) this.#outbox.add({ type: 'approve', call });
      else if (kind === EventKind.convert) this.#outbox.add({ type: 'convert', call });
      else this.#outbox.add({ type: 'call', call, progress: this.#progress()[0] });
    }
  }

  #call<Values extends Value[] | [] = []>(name: string, ...args: Argument[]): Values {
    return this.#host.call<Values>(name, this.#sandbox, ...args);
  }

  #progress() {
    return this.#call<[progress: Bytes, secondsLeft: number]>('progress');
  }

  #finish(): void {
    this.#run = undefined;
    this.#flushOutput();
    const result = this.#call<RawResult>('result');
    this.#expectSilence();
    this.#checkpoint();
    this.#outbox.add({ type: 'done', result }, result[0], result[1]);
  }

  /** Comes before each reply, so that whatever the owner has been told of outlives this worker. */
  #checkpoint(): void {
    if (this.#isReplay) return;
    const [part, isWhole] = this.#call<[Bytes, number] | []>('checkpoint');
    if (part) this.#outbox.add({ type: 'checkpoint', part, isWhole: isWhole !== 0 }, part);
  }

  #expect(seconds: number, isRun: boolean): void {
    this.#busy = { until: performance.now() + seconds * 1000, isRun };
    this.#outbox.add({ type: 'busy', seconds, isRun });
  }

  #expectSilence(): void {
    this.#expect(this.#silence, false);
  }

  #excuse<Loaded>(load: () => Loaded): Loaded {
    const { until, isRun } = this.#busy;
    const secondsLeft = (until - performance.now()) / 1000;
    this.#expect(LONGEST_LOAD_SECONDS, isRun);
    this.#outbox.send();
    const loaded = load();
    this.#expect(secondsLeft, isRun);
    return loaded;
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
