import {
  CONTEXT_BUDGET,
  CONTEXT_BUDGET_MIN,
  Failure,
  LanguageNames,
  LANGUAGES,
  Outcome,
} from './abi.js';
import { AuditTrail, type AuditEntry } from './audit.js';
import { concat, decode, toBytes, type Bytes } from './bytes.js';
import { FileSystem } from './files.js';
import { Link, makeRequest, type Owner } from './link.js';
import { checkKeys, makeSetup, readTools, type ReadyTool, type SandboxOptions } from './options.js';
import type { Call, Mirror, Notice, Request, Script, Setup } from './protocol.js';
import { packAttachments, toResult, type ExecutionResult } from './result.js';
import { callTool, explainConversion, parseParams, report, stringify } from './tools.js';
import type { Answer, Params } from './tools.js';

export type Language = keyof typeof LANGUAGES;

export interface RunOptions {
  /** Without it, the sandbox decides from the text. */
  language?: Language;
  stdin?: string | Uint8Array;
  /** Gets output as it is written. A piece may end inside a character. */
  onOutput?: (stream: 'stdout' | 'stderr', data: Uint8Array) => void;
  /** Aborting it ends the run, with the limit "cancelled". A run that has not begun is rejected. */
  signal?: AbortSignal;
  /**
   * For a script as a model sent it. One in a Markdown fence is taken out of it. If JavaScript
   * prints nothing, its last value is shown; and if it is one function, that is called.
   */
  lenient?: boolean;
}

export interface RenderOptions {
  /** The most characters to give. The rest goes to a file in the sandbox. */
  contextBudget?: number;
}

interface Run {
  script: Script;
  onOutput: RunOptions['onOutput'];
  out: Bytes[];
  err: Bytes[];
  progress: Bytes;
  ended: AbortController;
  isCancelled?: boolean;
  /** By call, the arguments as a schema's own library gave them. */
  converted?: Map<number, unknown>;
  resolve(result: ExecutionResult): void;
  reject(error: unknown): void;
}

function languageNumber(name: Language | undefined): number {
  if (name === undefined) return LanguageNames.indexOf('detect');
  if (Object.hasOwn(LANGUAGES, name)) return LANGUAGES[name];
  const names = LanguageNames.filter((known) => known !== 'detect').map((known) => `"${known}"`);
  throw new TypeError(`unknown language "${name}": use ${names.join(' or ')}`);
}

/** For requests whose failure shows in how the run ends. */
function ignore(): void {}

/** A shell, JavaScript and Python, in a worker. The only way out is a call that the gate allows. */
export class Sandbox {
  readonly fs: FileSystem;
  readonly #options: SandboxOptions;
  readonly #setup: Setup;
  readonly #tools: ReadyTool[];
  readonly #trail: AuditTrail;
  readonly #owner: Owner;
  readonly #link: Link;
  readonly #mirror: Mirror = { checkpoints: [], budgets: new Map() };
  #queue: Promise<unknown> = Promise.resolve();
  #runCount = 0;
  #run: Run | undefined;

  private constructor(options: SandboxOptions) {
    this.#tools = readTools(options?.tools);
    this.#setup = makeSetup(options, this.#tools);
    this.#options = { ...options };
    this.#trail = new AuditTrail(options.onAudit);
    this.#owner = {
      notice: (notice) => this.#take(notice),
      rebuild: (limit) => this.#rebuild(limit),
      closed: (reason) => {
        this.#trail.abandonCalls();
        this.#endRun()?.reject(reason);
      },
    };
    this.#link = new Link(this.#owner);
    this.fs = new FileSystem((...args) => this.#link.request('file', ...args));
  }

  static async create(options: SandboxOptions = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(options);
    await sandbox.#link.open('create', sandbox.#setup);
    return sandbox;
  }

  /** Runs a script, after those already sent. The script's own failure is a result, not an error. */
  async run(code: string, options: RunOptions = {}): Promise<ExecutionResult> {
    if (typeof code !== 'string') throw new TypeError('the script must be a string');
    checkKeys(options, ['language', 'stdin', 'onOutput', 'signal', 'lenient'], 'option');
    const language = languageNumber(options.language);
    const script = { number: ++this.#runCount, language, code, lenient: Boolean(options.lenient) };
    const stdin = options.stdin === undefined ? null : toBytes(options.stdin, 'stdin');
    const result = this.#queue.then(() => this.#runNow(script, stdin, options));
    this.#queue = result.catch(ignore);
    return result;
  }

  /** Ends the run in progress, if there is one. */
  cancel(): void {
    if (!this.#run) return;
    this.#run.isCancelled = true;
    const { number } = this.#run.script;
    if (this.#setup.cancelled) Atomics.store(this.#setup.cancelled, 0, number);
    this.#link.request('cancel', number).catch(ignore);
    this.#link.hurry();
  }

  /** What the gate would say to a call now. It costs no budget. */
  async canCall(
    method: string,
    params: Params = {},
  ): Promise<{ allowed: boolean; reason: string }> {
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
    const { stdoutBytes, attachments = [] } = result;
    // The bytes tell binary output from text, unless the caller has rewritten the text.
    const out = stdoutBytes && decode(stdoutBytes) === stdout ? stdoutBytes.slice() : stdout;
    return this.#link.request(
      'render',
      out,
      stderr,
      exitCode,
      packAttachments(attachments),
      budget,
    );
  }

  /** The latest entries of the audit trail. */
  get audit(): AuditEntry[] {
    return this.#trail.entries;
  }

  /** Every input so far, of a sandbox made with `record`. */
  recording(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#link.request('recording');
  }

  /** Frees the sandbox's memory. Whatever was still waited for is rejected. */
  close(): void {
    this.#link.close();
  }

  #runNow(script: Script, stdin: Bytes | null, options: RunOptions): Promise<ExecutionResult> {
    const { onOutput, signal } = options;
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const ended = new AbortController();
      const progress = new Uint8Array();
      const run = { script, onOutput, out: [], err: [], progress, ended, resolve, reject };
      this.#run = run;
      this.#link.setRunning(true);
      signal?.addEventListener('abort', () => this.cancel(), { signal: ended.signal });
      this.#link.request('start', script, stdin).catch((error: unknown) => {
        if (this.#run === run) this.#endRun()?.reject(error);
      });
    });
  }

  #endRun(): Run | undefined {
    const run = this.#run;
    this.#run = undefined;
    this.#link.setRunning(false);
    run?.ended.abort();
    return run;
  }

  #take(notice: Notice): void {
    const run = this.#run;
    switch (notice.type) {
      case 'audit':
        return this.#trail.take(notice.entry);
      case 'budget':
        return void this.#mirror.budgets.set(notice.key, notice.count);
      case 'checkpoint':
        if (notice.isWhole) this.#mirror.checkpoints = [];
        return void this.#mirror.checkpoints.push(notice.part);
      case 'output':
        return run && this.#takeOutput(run, notice.stream, notice.data);
      case 'call':
        if (run) run.progress = notice.progress;
        return void (run && this.#call(run, notice.call));
      case 'approve':
        return void (run && this.#approve(run, notice.call));
      case 'convert':
        return void (run && this.#convert(run, notice.call));
      case 'done':
        return this.#endRun()?.resolve(toResult(notice.result));
    }
  }

  #takeOutput(run: Run, stream: number, data: Bytes): void {
    (stream === 1 ? run.out : run.err).push(data);
    try {
      run.onOutput?.(stream === 1 ? 'stdout' : 'stderr', data);
    } catch (error) {
      report('onOutput failed, so the run is cancelled', error);
      run.onOutput = undefined;
      this.cancel();
    }
  }

  async #convert(run: Run, { id, tool, method, params }: Call): Promise<void> {
    let checked: string;
    try {
      const converted = await this.#tools[tool]!.convert!(parseParams(params));
      checked = stringify(converted);
      (run.converted ??= new Map()).set(id, converted);
    } catch (error) {
      const why = explainConversion(method, error);
      return this.#answer(run, id, ['answer', Outcome.badArguments, why]);
    }
    if (this.#run === run) this.#link.request('convert', id, checked).catch(ignore);
  }

  async #call(run: Run, { id, tool, method, params }: Call): Promise<void> {
    const doubt = this.#trail.doubtAbout(id);
    const isAudited = !doubt || (await doubt);
    if (this.#run !== run || run.isCancelled) return;
    if (!isAudited) return void this.#link.request('withdraw', id).catch(ignore);
    const { toolHandler } = this.#options;
    if (tool < 0 && !toolHandler) return this.#answer(run, id, ['fail', Failure.noFunction, '']);
    const { signal } = run.ended;
    const call = () => {
      const given = run.converted?.get(id) ?? parseParams(params);
      run.converted?.delete(id);
      if (tool >= 0) return this.#tools[tool]!.run(given, { signal });
      return toolHandler!(method, given, { signal });
    };
    this.#answer(run, id, await callTool(method, call, signal));
  }

  #answer(run: Run, id: number, [request, code, value]: Answer): void {
    if (this.#run === run) this.#link.request(request, id, code, value).catch(ignore);
  }

  async #approve(run: Run, { id, method, params }: Call): Promise<void> {
    let allow = false;
    try {
      allow = (await this.#options.approve?.({ method, params: parseParams(params) })) === true;
    } catch (error) {
      report(`approve failed for ${method}, so the call is refused`, error);
    }
    if (this.#run === run) this.#link.request('decide', id, allow).catch(ignore);
  }

  #rebuild(limit: number | undefined): Request {
    this.#trail.abandonCalls();
    const mirror = this.#mirror;
    const run = this.#run;
    if (!run || limit === undefined) return makeRequest('rebuild', this.#setup, mirror, undefined);
    const { script, out, err, progress } = run;
    const { lastCallId } = this.#trail;
    const lost = { script, limit, out: concat(out), err: concat(err), progress, lastCallId };
    return makeRequest('rebuild', this.#setup, mirror, lost);
  }
}
