import { LANGUAGES } from './abi.js';
import { AuditTrail, type AuditEntry } from './audit.js';
import { concat, toBytes, type Bytes } from './bytes.js';
import { ToolError } from './errors.js';
import { FileSystem } from './files.js';
import { Link, makeRequest } from './link.js';
import { checkKeys, makeSetup, readTools, type SandboxOptions } from './options.js';
import type { Call, Mirror, Notice, Request, Script, Setup } from './protocol.js';
import { toResult, type ExecutionResult } from './result.js';
import { callTool, parseParams, report, stringify } from './tools.js';
import type { Params, Tool, ToolFunction } from './tools.js';

const LANGUAGE_NAMES = {
  shell: 'shell',
  bash: 'shell',
  sh: 'shell',
  javascript: 'javascript',
  js: 'javascript',
  typescript: 'javascript',
  ts: 'javascript',
} as const;

export type Language = keyof typeof LANGUAGE_NAMES;

export interface RunOptions {
  /** Without it, the sandbox decides from the text. */
  language?: Language;
  stdin?: string | Uint8Array;
  /** Gets output as it is written. A piece may end inside a character. */
  onOutput?: (stream: 'stdout' | 'stderr', data: Uint8Array) => void;
  /** Aborting it ends the run, with the limit "cancelled". A run that has not begun is rejected. */
  signal?: AbortSignal;
}

interface Run {
  script: Script;
  onOutput: RunOptions['onOutput'];
  out: Bytes[];
  err: Bytes[];
  progress: Bytes;
  ended: AbortController;
  resolve(result: ExecutionResult): void;
  reject(error: unknown): void;
}

function languageNumber(name: Language | undefined): number {
  if (name === undefined) return LANGUAGES.indexOf(null);
  if (Object.hasOwn(LANGUAGE_NAMES, name)) return LANGUAGES.indexOf(LANGUAGE_NAMES[name]);
  throw new TypeError(`unknown language "${name}": use "shell" or "javascript"`);
}

/** For requests whose failure shows in how the run ends. */
function ignore(): void {}

/** Files, a shell and JavaScript, in a worker. Its only way out is a call that the gate allows. */
export class Sandbox {
  readonly fs: FileSystem;
  readonly #options: SandboxOptions;
  readonly #setup: Setup;
  readonly #tools: Tool[];
  readonly #trail: AuditTrail;
  readonly #link: Link;
  readonly #mirror: Mirror = { checkpoints: [], budgets: new Map() };
  #queue: Promise<unknown> = Promise.resolve();
  #runCount = 0;
  #run: Run | undefined;

  private constructor(options: SandboxOptions) {
    this.#setup = makeSetup(options);
    this.#options = { ...options };
    this.#tools = readTools(options.tools).map(([, tool]) => tool);
    this.#trail = new AuditTrail(options.onAudit);
    this.#link = new Link({
      notice: (notice) => this.#take(notice),
      rebuild: (limit) => this.#rebuild(limit),
      closed: (reason) => {
        this.#trail.abandonCalls();
        this.#endRun()?.reject(reason);
      },
    });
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
    checkKeys(options, ['language', 'stdin', 'onOutput', 'signal'], 'option');
    const script = { number: ++this.#runCount, language: languageNumber(options.language), code };
    const stdin = options.stdin === undefined ? null : toBytes(options.stdin, 'stdin');
    const result = this.#queue.then(() => this.#runNow(script, stdin, options));
    this.#queue = result.catch(ignore);
    return result;
  }

  /** Ends the run in progress, if there is one. */
  cancel(): void {
    if (!this.#run) return;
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

  async #call(run: Run, { id, tool, method, params }: Call): Promise<void> {
    const call: ToolFunction = (given, context) => {
      if (tool >= 0) return this.#tools[tool]!.run(given, context);
      if (this.#options.toolHandler) return this.#options.toolHandler(method, given, context);
      throw new ToolError(`${method} is allowed, but the host has no function or handler for it`);
    };
    const answer = await callTool(method, params, call, run.ended.signal);
    if (this.#run === run) this.#link.request('answer', id, ...answer).catch(ignore);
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
