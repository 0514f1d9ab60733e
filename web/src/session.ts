// One sandbox, in its worker. The public methods are the requests that it takes.
import { EventKind, EventKindNames, Message } from './abi.js';
import { concat, decode, toHex, type Bytes } from './bytes.js';
import { now } from './clock.js';
import type { Engine } from './engine.js';
import { HostFailure } from './errors.js';
import { Host, type Argument, type Value } from './host.js';
import { RemoteLedger } from './ledger-remote.js';
import { Signal } from './protocol.js';
import type {
  Call,
  Decision,
  Loaded,
  LostRun,
  Mirror,
  MountSetup,
  News,
  Outbox,
  Progress,
  RawMoment,
  RawResult,
  Script,
  Setup,
} from './protocol.js';

/** AmlaStore's `ask`, for a folder of this machine. */
export type Folders = (
  mount: MountSetup,
  kind: number,
  path: Bytes,
  offset: number,
  answer: Bytes,
) => number;

/** What the sandboxes of a worker have in common. */
export interface Surroundings {
  engine: Engine;
  outbox: Outbox;
  signals: Int32Array | null;
  folders: Folders | undefined;
}

/** A stuck guest takes what is held back with it, so only a flood of writes is held. */
const WRITES_POSTED_PER_POLL = 200;
/** Added to twice the timeout, for work outside a run: a replay can be slower than the run was. */
const SPARE_SECONDS = 10;
const LONGEST_LOAD_SECONDS = 600;
const BRIEF_ANSWER = 64 << 10;

const CHANGING: number[] = [Message.fsWrite, Message.fsMkdir, Message.fsRemove];
const NOT_DRIVEN =
  'the run that was in progress: it did not just wait for approval, so it has ended\n';

type RawEvent = [
  kind: number,
  wait: number,
  id: number,
  tool: number,
  name: Bytes,
  params: Bytes,
  key: Bytes,
  ...reasons: Bytes[],
];

export class Session {
  readonly #engine: Engine;
  readonly #host: Host;
  readonly #outbox: Outbox;
  readonly #signals: Int32Array | null;
  readonly #ledger: RemoteLedger;
  #setup!: Setup;
  /** The address of its AmlaSandbox. */
  #sandbox = 0;
  #busy = { until: 0, isRun: false };
  /** Its run can do nothing until a call is decided. */
  #isStalled = false;
  /** Whether the owner keeps a save of the stalled run, which each change must renew. */
  #isSaved = false;
  /** It was loaded, so its checkpoints do not follow those that the owner has. */
  #isLoaded = false;
  /** It repeats what the audit trail has already. */
  #isQuiet = false;
  /** The guest only takes a small answer, and runs no script, so the owner need not watch it. */
  #isBrief = false;
  #originCount = 0;
  /** That of the list in the run's progress, when the owner was last sent it. */
  #listSize = 0;
  /** Labels that came before the sandbox did. */
  #earlyLabels: string[] = [];
  #run: number | undefined;
  #silence = SPARE_SECONDS;
  #isReplay = false;
  #writes = 0;
  #held: { stream: number; parts: Bytes[] } | undefined;

  constructor({ engine, outbox, signals, folders }: Surroundings) {
    this.#outbox = outbox;
    this.#signals = signals;
    const ledger = (this.#ledger = new RemoteLedger(outbox, signals));
    this.#engine = engine;
    this.#host = engine.spareHost ?? new Host(engine);
    engine.spareHost = undefined;
    this.#host.listener = {
      beforeGuest: () => void (this.#isBrief || outbox.send()),
      excuse: (load) => this.#excuse(load),
      poll: () => this.#poll(),
      output: (stream, data) => void (this.#isQuiet || this.#output(stream, data)),
      audit: (entry) => void (this.#isQuiet || outbox.add({ type: 'audit', entry })),
      readCount: (key) => ledger.read(key),
      writeCount: (key, count) => ledger.write(key, count),
      endTransaction: (commit) => ledger.end(commit, this.#setup.hasLedger),
      askMount: (index, ...question) => folders!(this.#setup.mounts[index]!, ...question),
    };
  }

  /** Leaves its instances for the next sandbox, if they are as good as new. */
  free(): void {
    const isPlain = this.#sandbox && this.#run === undefined && this.#setup.mounts.length === 0;
    if (!isPlain || !this.#host.isSmall) return;
    this.#isQuiet = true;
    this.#call('free');
    this.#engine.spareHost = this.#host;
  }

  learn({ labels, ledger }: News): void {
    if (ledger) this.#ledger.replace(ledger.counts, ledger.edition);
    if (!this.#sandbox) this.#earlyLabels = labels;
    else for (const label of labels) this.#call('restoreLabel', label);
  }

  /** Gives the ids of its grants, which are those of `saved` if that is given. */
  create(setup: Setup, saved?: Bytes): Bytes[] {
    this.#setup = setup;
    const host = this.#host;
    const make = (name: string, ...args: Argument[]) => host.call<[number]>(name, ...args)[0];
    const [limits, timeout] = host.call<[number, number]>('limitsNew', ...setup.limits);
    this.#silence = 2 * timeout + SPARE_SECONDS;
    const tools = setup.tools ? make('toolsNew', setup.tools) : 0;
    const closed = setup.closedTools ? make('toolsNew', setup.closedTools) : 0;
    const chain = [setup.token ? make('tokenVerify', setup.token.bytes, setup.token.trusted) : 0];
    for (const { policy, id } of setup.grants) {
      const parent = chain.at(-1)!;
      if (closed) host.call('grantRelease', make('grantNew', parent, policy, id, closed));
      chain.push(make('grantNew', parent, policy, id, setup.hasHandler ? 0 : tools));
    }
    const grant = chain.at(-1)!;
    if (make('grantMayAsk', grant)) this.#outbox.add({ type: 'mayAsk' });
    if (saved) host.call('grantAdopt', grant, saved);
    const ids = saved ? chain.slice(1).map((link) => host.call<[Bytes]>('grantId', link)[0]) : [];
    let mounts = 0;
    for (const [index, { path, folder, exclude, readOnly }] of setup.mounts.entries()) {
      mounts =
        path === null
          ? make('packagesAdd', mounts, index, folder)
          : make('mountsAdd', mounts, index, path, exclude, readOnly);
    }
    const texts = [setup.env, setup.redact, setup.account, setup.context];
    const flags = [setup.hasHandler, setup.needsApproval, setup.record, setup.repeatsAreHarmless];
    this.#sandbox = make('create', host.engine, limits, tools, grant, mounts, ...texts, ...flags);
    host.call('release', limits);
    for (const made of [tools, closed]) if (made) host.call('toolsRelease', made);
    for (const link of chain) if (link) host.call('grantRelease', link);
    this.learn({ labels: this.#earlyLabels });
    return ids;
  }

  /** `run` is the number for a run that the save has in progress. */
  load(setup: Setup, saved: Bytes, run: number): Loaded {
    const ids = this.create(setup, saved);
    const [lines, isRunning, mayDrive] = this.#load(saved);
    let lost = decode(lines);
    if (isRunning && mayDrive) {
      this.#run = run;
      this.#isStalled = this.#isSaved = true;
    } else if (isRunning) {
      this.#call('undoRun');
      lost += NOT_DRIVEN;
    }
    const waiting = [];
    for (let cursor = 0; ;) {
      const [next, given, ...event] = this.#call<[number, Bytes, ...RawEvent]>('waiting', cursor);
      if (next === undefined) break;
      cursor = next;
      waiting.push({ ...this.#readCall(event), given: decode(given) });
    }
    if (waiting.length === 0) this.#checkpoint();
    const labels = JSON.parse(decode(this.#call<[Bytes]>('labels')[0]));
    this.#sendHistory();
    return { ids, lost, labels, waiting, result: this.#call<RawResult>('result') };
  }

  /** Once this is answered, so are all earlier requests. */
  settle(): void {}

  save(): Bytes {
    this.#expectSilence();
    return this.#call<[Bytes]>('save')[0];
  }

  /** The output so far, unless the run has gone on since it stalled. */
  pause(): RawResult | undefined {
    if (!this.#isStalled) return undefined;
    // A load would begin the recording anew, so such a run keeps its worker.
    this.#isSaved = !this.#setup.record;
    if (this.#isSaved) this.#sendSave();
    else this.#outbox.add({ type: 'saved', saved: undefined });
    return this.#call<RawResult>('result');
  }

  trust(text: string): void {
    this.#call('trust', text);
    this.#sendHistory();
    this.#checkpoint();
  }

  addLabel(label: string): void {
    this.#call('addLabel', label);
  }

  assumeLabels(): void {
    this.#call('assumeLabels');
  }

  diff(path: string): string {
    this.#expectSilence();
    return decode(this.#call<[Bytes]>('diff', path)[0]);
  }

  start(script: Script, stdin: Bytes | null): void {
    this.#expectSilence();
    this.#checkpoint();
    this.#call('start', script.language, script.code, stdin, script.lenient);
    this.#run = script.number;
  }

  answer(id: number, outcome: number, value: string | Bytes): void {
    this.#isBrief = value.length < BRIEF_ANSWER;
    if (!this.#isBrief) this.#expectSilence();
    this.#call('answer', id, outcome, value);
    this.#isBrief = false;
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

  decide(id: number, { allow, by, reason }: Decision, answersRules: boolean): void {
    this.#expectSilence();
    this.#call('decide', id, allow, by ?? null, reason ?? null, answersRules);
    this.#isStalled = this.#isSaved = false;
  }

  cancel(run: number): void {
    if (run !== this.#run) return;
    this.#call('cancel');
    this.#isStalled = this.#isSaved = false;
  }

  file(message: number, path: string, data: Bytes | null): Bytes {
    this.#expectSilence();
    const mayChange = !this.#isSaved || CHANGING.includes(message);
    try {
      const [reply] = this.#call<[Bytes]>('file', message, path, data);
      if (mayChange) this.#checkpoint();
      return reply;
    } catch (error) {
      // A request that failed may have changed something too.
      if (error instanceof HostFailure && mayChange) this.#checkpoint();
      throw error;
    }
  }

  canCall(method: string, params: string): { allowed: boolean; reason: string; asks: boolean } {
    this.#expectSilence();
    const [allowed, reason, asks] = this.#call<[number, Bytes, number]>('canCall', method, params);
    return { allowed: allowed !== 0, reason: decode(reason), asks: asks !== 0 };
  }

  toolDescription(): string {
    return decode(this.#call<[Bytes]>('toolDescription')[0]);
  }

  describe(): string {
    return decode(this.#call<[Bytes]>('describe')[0]);
  }

  systemPrompt(): string {
    return decode(this.#call<[Bytes]>('systemPrompt')[0]);
  }

  /** Each of `calls` is a method and its parameters, with a NUL after each. */
  render(
    out: string | Bytes,
    err: string,
    exitCode: number,
    attached: Bytes,
    calls: string[],
    budget: number,
  ): string {
    this.#expectSilence();
    const [text] = this.#call<[Bytes]>(
      'render',
      out,
      err,
      exitCode,
      attached,
      calls.join(''),
      calls.length,
      budget,
    );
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
    } finally {
      this.#flushOutput();
    }
    return this.#call<RawResult>('result');
  }

  /** Takes over from another worker. */
  rebuild(setup: Setup, mirror: Mirror, run: number, lost: LostRun | undefined): void {
    this.create(setup);
    this.#expectSilence();
    if (mirror.paused) {
      this.#isQuiet = true;
      this.#load(mirror.paused);
      if (lost) this.#call('undoRun');
      else this.#run = run;
      this.#isStalled = this.#isSaved = !lost;
      this.#isQuiet = false;
    } else {
      this.#call('restore', concat(mirror.checkpoints));
      if (mirror.history) this.#call('restoreHistory', mirror.history);
    }
    if (!lost) return;
    const { script, progress, lastCallId, limit, out, err } = lost;
    this.#call('abandon', script.language, script.code, progress, lastCallId, limit, out, err);
    this.#finish();
  }

  /** Becomes a copy of the sandbox whose number is `parent`. */
  fork(setup: Setup, mirror: Mirror, run: number, parent: number): void {
    this.rebuild(setup, mirror, run, undefined);
    this.#call('noteFork', parent);
  }

  /** Takes the run in progress, if there is one, as far as it can go. Gives any seconds to wait. */
  advance(): number | void {
    if (this.#run === undefined || this.#isStalled) return;
    this.#expect(this.#call<[number]>('secondsLeft')[0], true);
    for (;;) {
      const event = this.#call<RawEvent>('next');
      const [kind, wait] = event;
      this.#flushOutput();
      if (kind === EventKind.done) return this.#finish();
      if (kind === EventKind.paused) {
        this.#isStalled = true;
        return this.#outbox.add({ type: 'stalled' });
      }
      if (kind === EventKind.wait) return wait;
      const call = this.#readCall(event);
      const type = EventKindNames[kind] as 'call' | 'convert' | 'approve' | 'ask';
      this.#outbox.add(
        type === 'call' ? { type, call, progress: this.#progress() } : { type, call },
      );
    }
  }

  #readCall([, , id, tool, name, params, key, reasons]: RawEvent): Call {
    const texts = {
      method: decode(name),
      params: decode(params),
      reasons: reasons ? decode(reasons) : '',
    };
    return { id, tool, ...texts, key: toHex(key), edition: this.#ledger.edition };
  }

  #load(saved: Bytes) {
    this.#expectSilence();
    this.#isLoaded = true;
    return this.#call<[lost: Bytes, isRunning: number, mayDrive: number]>('load', saved);
  }

  #sendHistory(): void {
    const [history] = this.#call<[Bytes]>('history');
    this.#outbox.add({ type: 'history', history }, history);
  }

  #sendSave(): void {
    let saved: Bytes | undefined;
    try {
      saved = this.save();
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
    }
    this.#outbox.add({ type: 'saved', saved }, ...(saved ? [saved] : []));
  }

  #call<Values extends Value[] | [] = []>(name: string, ...args: Argument[]): Values {
    return this.#host.call<Values>(name, this.#sandbox, ...args);
  }

  #progress(): Progress {
    const progress = this.#call<Progress>('progress', this.#listSize);
    this.#listSize = progress[1]?.length ?? this.#listSize;
    return progress;
  }

  #finish(): void {
    this.#run = undefined;
    this.#listSize = 0;
    this.#flushOutput();
    const result = this.#call<RawResult>('result');
    this.#expectSilence();
    this.#checkpoint();
    const [originCount] = this.#call<[number]>('originCount');
    if (originCount !== this.#originCount) this.#sendHistory();
    this.#originCount = originCount;
    this.#outbox.add({ type: 'done', result }, result[0], result[1]);
  }

  /** Comes before each reply, so that whatever the owner has been told of outlives this worker. */
  #checkpoint(): void {
    if (this.#isReplay) return;
    if (this.#isSaved) return this.#sendSave();
    const [part, isWhole] = this.#call<[Bytes, number] | []>('checkpoint');
    if (!part) return;
    this.#outbox.add({ type: 'checkpoint', part, isWhole: isWhole !== 0 || this.#isLoaded }, part);
    this.#isLoaded = false;
  }

  #expect(seconds: number, isRun: boolean): void {
    this.#busy = { until: now() + seconds * 1000, isRun };
    this.#outbox.add({ type: 'busy', seconds, isRun });
  }

  #expectSilence(): void {
    this.#expect(this.#silence, false);
  }

  #excuse<Loaded>(load: () => Loaded): Loaded {
    const { until, isRun } = this.#busy;
    const secondsLeft = (until - now()) / 1000;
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
    return !this.#signals || Atomics.load(this.#signals, Signal.cancelledRun) !== this.#run;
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
