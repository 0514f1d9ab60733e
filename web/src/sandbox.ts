import {
  CONTEXT_BUDGET,
  CONTEXT_BUDGET_MIN,
  LanguageNames,
  LANGUAGES,
  START_INTERACTIVE,
} from './abi.js';
import { Auditor, AuditTrail, type AuditEntry } from './audit.js';
import { decode, toBytes, toHex } from './bytes.js';
import { SandboxError } from './errors.js';
import { FileSystem } from './files.js';
import { checkKeys } from './keys.js';
import { LedgerDesk } from './ledger.js';
import { Link, makeRequest, type Owner } from './link.js';
import {
  encodeIdentity,
  makeSetup,
  newGrant,
  type Identity,
  type SandboxOptions,
} from './options.js';
import { platform } from './platform.js';
import { encodeLink, type Authorization } from './policy.js';
import type { Mirror, News, Notice, RawResult, Request, Script, Setup } from './protocol.js';
import { packAttachments, type ExecutionResult, type ToolRequest } from './result.js';
import { ignore, Run, toRequest, type StepOptions } from './run.js';
import { stringify, type Params } from './tools.js';
import { encodeClosed, readTools, type ReadyTool } from './toolset.js';

export type Language = keyof typeof LANGUAGES;

export interface RunOptions extends StepOptions {
  /** Without it, the sandbox decides from the text. */
  language?: Language;
  stdin?: string | Uint8Array;
  /**
   * For a script as a model sent it. One in a Markdown fence is taken out of it. If JavaScript
   * prints nothing, its last value is shown; and if it is one function, that is called.
   */
  lenient?: boolean;
  /** For a terminal: the shell starts with the `$?` and `set` options of the last such run. */
  interactive?: boolean;
}

export interface RenderOptions {
  /** The most characters to give. The rest goes to a file in the sandbox. */
  contextBudget?: number;
}

export interface DecideOptions extends StepOptions {
  /** Both go to the audit trail, and a script that is refused sees the reason. */
  by?: string;
  reason?: string;
}

/** What a sandbox is made from. Its forks and delegates share some of it. */
interface Parts {
  options: SandboxOptions;
  tools: ReadyTool[];
  setup: Setup;
  trail: AuditTrail;
  labels: Set<string>;
}

const STEP_OPTIONS = ['onOutput', 'signal', 'agentContext'];
let runCount = 0;

function newScript(language = 0, code = '', lenient = false): Script {
  // A worker is told which run to cancel in 32 bits, where 0 is none.
  return { number: (runCount = (runCount % 2 ** 30) + 1), language, code, lenient };
}

async function prepare(options: SandboxOptions): Promise<Parts> {
  const tools = readTools(options?.tools);
  const setup = makeSetup(options, tools);
  const trail = new AuditTrail(options.onAudit);
  if (options.auditPath !== undefined) {
    if (!platform.openLog) throw new TypeError('only Node has files for auditPath: use onAudit');
    trail.log = await platform.openLog(options.auditPath);
  }
  return { options: { ...options }, tools, setup, trail, labels: new Set() };
}

function languageNumber(name: Language | undefined): number {
  if (name === undefined) return LanguageNames.indexOf('detect');
  if (Object.hasOwn(LANGUAGES, name)) return LANGUAGES[name];
  const names = LanguageNames.filter((known) => known !== 'detect').map((known) => `"${known}"`);
  throw new TypeError(`unknown language "${name}": use ${names.join(' or ')}`);
}

/** A shell, JavaScript and Python, in a worker. The only way out is a call that the gate allows. */
export class Sandbox {
  readonly fs: FileSystem;
  /** What `load` could not carry over. */
  lost: readonly string[] = [];
  readonly #parts: Parts;
  readonly #auditor: Auditor;
  readonly #desk: LedgerDesk;
  readonly #owner: Owner;
  readonly #link: Link;
  #mirror: Mirror = { checkpoints: [] };
  #queue: Promise<unknown> = Promise.resolve();
  #run: Run | undefined;
  /** Whether the mirror's save is not of the latest pause, and so serves only to undo the run. */
  #isSaveStale = false;
  #mayAsk = false;
  /** How many of its labels its worker has been sent. */
  #labelsSent = 0;
  /** Whether a copy, a save or a delegate may have use for its budgets. */
  #isShared: boolean;

  private constructor(parts: Parts, isShared: boolean) {
    this.#parts = parts;
    this.#isShared = isShared;
    this.#auditor = new Auditor(parts.trail);
    this.#desk = new LedgerDesk(parts.options.ledger);
    this.#owner = {
      notice: (notice) =>
        this.#run?.inContext ? this.#run.inContext(() => this.#take(notice)) : this.#take(notice),
      rebuild: (limit) => this.#rebuild(limit),
      news: (isNewWorker) => this.#news(isNewWorker),
      closed: (reason) => this.#close(reason),
    };
    this.#link = new Link(this.#owner);
    this.fs = new FileSystem((...args) => this.#link.request('file', ...args), {
      addLabel: (label) => this.addLabel(label),
      diff: (path) => this.#link.request('diff', path),
    });
  }

  static async create(options: SandboxOptions = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(await prepare(options), false);
    await sandbox.#link.open('create', sandbox.#parts.setup);
    return options.files || options.mounts ? sandbox.#furnish(options.files) : sandbox;
  }

  /** Opens what `save` gave, here or in Python. Tools, authority and limits come from the options. */
  static async load(data: Uint8Array, options: SandboxOptions = {}): Promise<Sandbox> {
    if (!(data instanceof Uint8Array)) throw new TypeError('a saved sandbox is a Uint8Array');
    const saved = new Uint8Array(data);
    const sandbox = new Sandbox(await prepare(options), true);
    const { setup, labels } = sandbox.#parts;
    for (const grant of setup.grants) grant.id = null;
    const script = newScript();
    const loaded = await sandbox.#link.open('load', setup, saved, script.number);
    setup.grants.forEach((grant, index) => (grant.id = loaded.ids[index]!));
    for (const label of loaded.labels) labels.add(label);
    sandbox.lost = loaded.lost.split('\n').filter(Boolean);
    if (sandbox.lost.length > 0) {
      console.warn('amla-sandbox: not all of the saved sandbox was carried over:', sandbox.lost);
    }
    if (loaded.waiting.length > 0) {
      sandbox.#mirror.paused = saved;
      await sandbox.#beginRun(script).inherit(loaded.result, loaded.waiting);
      sandbox.#pause();
    }
    return sandbox.#furnish();
  }

  /** Runs a script, after those already sent. The script's own failure is a result, not an error. */
  async run(code: string, options: RunOptions = {}): Promise<ExecutionResult> {
    if (typeof code !== 'string') throw new TypeError('the script must be a string');
    checkKeys(options, ['language', 'stdin', 'lenient', 'interactive', ...STEP_OPTIONS], 'option');
    const how = languageNumber(options.language) | (options.interactive ? START_INTERACTIVE : 0);
    const script = newScript(how, code, Boolean(options.lenient));
    const stdin = options.stdin === undefined ? null : toBytes(options.stdin, 'stdin');
    return this.#inTurn(() => {
      options.signal?.throwIfAborted();
      if (this.#run) throw new SandboxError('a run is paused: finish it with decide, or cancel it');
      const run = this.#beginRun(script);
      const fail = (error: Error) => this.#run === run && this.#endRun(error);
      return run.step(() => this.#link.request('start', script, stdin).catch(fail), options);
    });
  }

  /** The calls that wait for `decide`. */
  get pending(): ToolRequest[] {
    return this.#run?.isPaused ? [...this.#run.waiting.values()].map(toRequest) : [];
  }

  /** Allows or refuses a call that waits, and goes on to the next result. */
  async decide(
    request: Pick<ToolRequest, 'key'>,
    allow: boolean,
    options: DecideOptions = {},
  ): Promise<ExecutionResult> {
    checkKeys(options, ['by', 'reason', ...STEP_OPTIONS], 'option');
    const { by, reason } = options;
    if (
      typeof allow !== 'boolean' ||
      [by, reason].some((text) => typeof (text ?? '') !== 'string')
    ) {
      throw new TypeError('a decision is a boolean, and `by` and `reason` are strings');
    }
    return this.#inTurn(async () => {
      options.signal?.throwIfAborted();
      const run = this.#run;
      const call =
        run?.isPaused && [...run.waiting.values()].find(({ key }) => key === request?.key);
      if (!call) throw new SandboxError('no such call waits for approval');
      try {
        return await run.step(() => run.decide(call, { allow, by, reason }, true), options);
      } catch (error) {
        if (this.#run === run) this.#pause();
        throw error;
      }
    });
  }

  /** Ends the run in progress, if there is one. */
  cancel(): void {
    const run = this.#run;
    if (!run?.isPaused) return void run?.cancel();
    const ending = run.step(() => run.cancel(), {}).catch(ignore);
    void this.#inTurn(() => ending);
  }

  /** A copy, also of a paused run. Budgets stay shared, unless it gets another `account`. */
  async fork(identity: Identity = {}): Promise<Sandbox> {
    checkKeys(identity, ['account', 'context'], 'option');
    return this.#inTurn(async () => {
      this.#isShared = true;
      const { options, setup, labels } = this.#parts;
      const { account = options.account, context = options.context } = identity;
      const run = this.#run;
      // Either request also waits for the changes to files that are under way.
      const paused = run
        ? await this.#link.request('save')
        : void (await this.#link.request('settle'));
      const parts = {
        ...this.#parts,
        options: { ...options, account, context },
        setup: { ...setup, ...encodeIdentity({ account, context }) },
        labels: new Set(labels),
      };
      const copy = new Sandbox(parts, true);
      copy.lost = this.lost;
      copy.#mirror = { ...this.#mirror, checkpoints: [...this.#mirror.checkpoints], paused };
      const script = newScript(run?.script.language, run?.script.code);
      await copy.#link.open('fork', parts.setup, copy.#mirror, script.number, this.#auditor.number);
      if (!run) return copy;
      copy.#beginRun(script).copy(run);
      copy.#pause();
      return copy;
    });
  }

  /** Files, variables, labels, spent budgets and any paused run, for `load`. No options. */
  save(): Promise<Uint8Array<ArrayBuffer>> {
    this.#isShared = true;
    return this.#inTurn(() => this.#link.request('save'));
  }

  /** A sub-agent's sandbox, with its own files and at most this one's authority. They share labels. */
  async delegate(authorization: Authorization = {}): Promise<Sandbox> {
    checkKeys(authorization, ['capabilities', 'rules', 'policy'], 'option');
    this.#isShared = true;
    const { setup: own, tools } = this.#parts;
    const grants = [...own.grants, newGrant(encodeLink(authorization))];
    const closedTools = own.hasHandler ? null : encodeClosed(tools);
    const packages = own.mounts.filter((mount) => mount.path === null);
    const setup = { ...own, grants, closedTools, env: '', mounts: packages };
    const delegate = new Sandbox({ ...this.#parts, setup }, true);
    await delegate.#link.open('create', setup);
    return delegate;
  }

  /** Vouches for a text, such as the user's own message: `stated()` holds for what is in it. */
  async trust(text: string): Promise<void> {
    if (typeof text !== 'string') throw new TypeError('trust takes a string');
    await this.#link.request('trust', text);
  }

  get labels(): ReadonlySet<string> {
    return new Set(this.#parts.labels);
  }

  /** Nothing takes it away again. */
  async addLabel(label: string): Promise<void> {
    if (typeof label !== 'string') throw new TypeError('a label is a string');
    await this.#link.request('addLabel', label);
  }

  /** Adds each label that a rule could give: for a conversation whose sandbox was lost. */
  assumeLabels(): Promise<void> {
    return this.#link.request('assumeLabels');
  }

  /** Whether `approve`, a tool or an `Ask` rule could leave a call waiting for `decide`. */
  get mayPause(): boolean {
    return this.#parts.setup.needsApproval || this.#mayAsk;
  }

  get account(): string | undefined {
    return this.#parts.options.account;
  }

  get context(): Record<string, unknown> {
    return { ...this.#parts.options.context };
  }

  /** The same as `systemPrompt` in at most 2,048 bytes, for a tool's definition. */
  toolDescription(): Promise<string> {
    return this.#link.request('toolDescription');
  }

  /** What the gate would say to a call now. It costs no budget. */
  async canCall(
    method: string,
    params: Params = {},
  ): Promise<{ allowed: boolean; reason: string; asks: boolean }> {
    return this.#link.request('canCall', String(method), stringify(params));
  }

  /** TypeScript declarations of the tools that may be called, for a model's prompt. */
  describeTools(): Promise<string> {
    return this.#link.request('describe');
  }

  /** How to use the sandbox, with the tools that may be called and their limits. */
  systemPrompt(): Promise<string> {
    return this.#link.request('systemPrompt');
  }

  /** A result as text for a model: stdout, then any stderr and exit status. */
  async render(result: ExecutionResult, options: RenderOptions = {}): Promise<string> {
    checkKeys(options, ['contextBudget'], 'option');
    const { contextBudget = CONTEXT_BUDGET } = options;
    if (!(contextBudget >= CONTEXT_BUDGET_MIN)) {
      throw new RangeError(`contextBudget must be at least ${CONTEXT_BUDGET_MIN} characters`);
    }
    const { stdout, stderr, exitCode } = result;
    if (typeof stdout !== 'string' || typeof stderr !== 'string') {
      throw new TypeError('render takes the result of a run');
    }
    const budget = Math.min(contextBudget, 2 ** 31 - 1);
    const { stdoutBytes, attachments = [], pending = [] } = result;
    const calls = pending.map(({ method, params }) => `${method}\0${stringify(params)}\0`);
    // The bytes tell binary output from text, unless the caller has rewritten the text.
    const out = stdoutBytes && decode(stdoutBytes) === stdout ? stdoutBytes.slice() : stdout;
    return this.#link.request(
      'render',
      out,
      stderr,
      exitCode,
      packAttachments(attachments),
      calls,
      budget,
    );
  }

  /** The latest entries of the audit trail. */
  get audit(): AuditEntry[] {
    return this.#parts.trail.entries;
  }

  /** Every input so far, of a sandbox made with `record`. */
  recording(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#link.request('recording');
  }

  /** Frees the sandbox's memory. Whatever was still waited for is rejected. */
  close(): void {
    this.#link.close();
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const outcome = this.#queue.then(work);
    this.#queue = outcome.catch(ignore);
    return outcome;
  }

  async #furnish(files: SandboxOptions['files'] = {}): Promise<this> {
    const { mounts = {} } = this.#parts.options;
    try {
      for (const mount of Object.values(mounts)) {
        if (typeof mount !== 'string' && mount.label !== undefined)
          await this.addLabel(mount.label);
      }
      await Promise.all(Object.entries(files).map(([path, data]) => this.fs.write(path, data)));
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #beginRun(script: Script): Run {
    const { options, tools } = this.#parts;
    const stage = { link: this.#link, options, tools, auditor: this.#auditor, desk: this.#desk };
    return (this.#run = new Run(stage, script, () => this.#pause()));
  }

  /** A paused run that has been saved needs no worker, since any can load it. */
  #pause(): void {
    this.#run!.isPaused = true;
    const keepsWorker = !this.#mirror.paused || this.#isSaveStale;
    this.#link.setRunning(keepsWorker, keepsWorker);
  }

  #endRun(outcome: RawResult | Error): void {
    const run = this.#run;
    this.#run = this.#mirror.paused = undefined;
    this.#link.setRunning(false);
    run?.end(outcome);
  }

  #close(reason: SandboxError): void {
    this.#auditor.abandonCalls();
    this.#desk.abandon();
    if (!this.#isShared)
      this.#desk.forget(() => ['once:', ...this.#parts.setup.grants.map(({ id }) => toHex(id!))]);
    this.#endRun(reason);
  }

  #take(notice: Notice): void {
    switch (notice.type) {
      case 'audit': {
        const { type, data } = this.#auditor.take(notice.entry);
        if (type === 'label') for (const label of data.labels) this.#parts.labels.add(label);
        return;
      }
      case 'read':
        return this.#desk.read(notice.key, this.#link.signals!);
      case 'commit':
        return this.#desk.commit(notice.reads, notice.writes, notice.edition, this.#link.signals);
      case 'checkpoint':
        if (notice.isWhole) this.#mirror.checkpoints = [];
        return void this.#mirror.checkpoints.push(notice.part);
      case 'mayAsk':
        return void (this.#mayAsk = true);
      case 'history':
        return void (this.#mirror.history = notice.history);
      case 'saved':
        this.#mirror.paused = notice.saved ?? this.#mirror.paused;
        this.#isSaveStale = !notice.saved;
        return void (this.#run?.isPaused && this.#pause());
      case 'done':
        return this.#endRun(notice.result);
      default:
        this.#run?.take(notice);
    }
  }

  /** Data passes between sandboxes only through this thread, so a label always arrives first. */
  #news(isNewWorker: boolean): News | undefined {
    const { labels } = this.#parts;
    const known = isNewWorker ? 0 : this.#labelsSent;
    const ledger = this.#desk.news(isNewWorker);
    this.#labelsSent = labels.size;
    return ledger || labels.size > known ? { labels: [...labels].slice(known), ledger } : undefined;
  }

  #rebuild(limit: number | undefined): Request {
    this.#auditor.abandonCalls();
    this.#desk.abandon();
    const run = this.#run;
    const lost = limit === undefined ? undefined : run?.asLost(limit);
    return makeRequest('rebuild', this.#parts.setup, this.#mirror, run?.script.number ?? 0, lost);
  }
}
