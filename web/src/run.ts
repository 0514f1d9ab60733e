// The owner's side of one run: it makes the calls, asks the approvers and notices a pause.
import { Failure, Outcome } from './abi.js';
import type { Auditor } from './audit.js';
import { concat, type Bytes } from './bytes.js';
import type { LedgerDesk } from './ledger.js';
import type { Link } from './link.js';
import { PAUSE, type SandboxOptions, type Verdict } from './options.js';
import { platform } from './platform.js';
import type { Call, Decision, LostRun, Notice, RawResult, Script } from './protocol.js';
import { toResult, type ExecutionResult, type ToolRequest } from './result.js';
import { callTool, explainConversion, parseParams, report, stringify } from './tools.js';
import type { Answer, ToolContext } from './tools.js';
import type { ReadyTool } from './toolset.js';

export interface StepOptions {
  /** Gets output as it is written. A piece may end inside a character. */
  onOutput?: (stream: 'stdout' | 'stderr', data: Uint8Array) => void;
  /** Aborting it ends the run, with the limit "cancelled". A run that has not begun is rejected. */
  signal?: AbortSignal;
  /** Anything for the tools, which find it in their second argument. */
  agentContext?: unknown;
}

/** What a run needs of its sandbox. */
export interface Stage {
  link: Link;
  options: SandboxOptions;
  tools: ReadyTool[];
  auditor: Auditor;
  desk: LedgerDesk;
}

/** Stands for arguments that, since a load, no longer convert to those that were approved. */
const CHANGED = Symbol('changed');
const STALE = 'was denied: another sandbox used its budget or decided it meanwhile; try again';

/** For requests whose failure shows in how the run ends. */
export function ignore(): void {}

export function toRequest({ id, key, method, params, reasons }: Call): ToolRequest {
  return {
    id,
    key,
    method,
    params: parseParams(params),
    reasons: reasons ? JSON.parse(reasons) : [],
  };
}

function toDecision(verdict: unknown): Decision {
  const { allow, by, reason } = (verdict ?? {}) as Decision;
  return {
    allow: verdict === true || allow === true,
    by: by?.toString(),
    reason: reason?.toString(),
  };
}

export class Run {
  /** By id, the calls that wait for `decide`. */
  readonly waiting = new Map<number, Call>();
  /** Whether its caller has been given a result with those calls, and has yet to decide. */
  isPaused = false;
  /** Tools and callbacks get the context of its caller, not that of whoever last used the worker. */
  inContext: ((work: () => void) => void) | undefined;
  readonly #stage: Stage;
  readonly #onPause: () => void;
  #options: StepOptions = {};
  #out: Bytes[] = [];
  #err: Bytes[] = [];
  #progress: Bytes[] = [];
  /** Made when a tool first wants its signal, since that is slow. */
  #ended: AbortController | undefined;
  #hasEnded = false;
  #isCancelled = false;
  /** By call, the arguments as a schema's own library gave them. */
  readonly #converted = new Map<number, unknown>();
  /** How many approvers are thinking, and how many have been asked in all. */
  #asking = 0;
  #asked = 0;
  #caller: { resolve(result: ExecutionResult): void; reject(error: unknown): void } | undefined;

  constructor(
    stage: Stage,
    readonly script: Script,
    onPause: () => void,
  ) {
    this.#stage = stage;
    this.#onPause = onPause;
  }

  /** Sends a request that makes it go on, and gives the result at its end or its next pause. */
  step(send: () => Promise<unknown>, options: StepOptions): Promise<ExecutionResult> {
    this.#options = { ...options };
    this.inContext = platform.captureContext?.();
    this.isPaused = false;
    this.#stage.link.setRunning(true);
    const result = new Promise<ExecutionResult>((resolve, reject) => {
      this.#caller = { resolve, reject };
      send().catch(reject);
    });
    const { signal } = options;
    if (!signal) return result;
    const cancel = () => void this.cancel();
    signal.addEventListener('abort', cancel);
    return result.finally(() => signal.removeEventListener('abort', cancel));
  }

  async cancel(): Promise<void> {
    this.#isCancelled = true;
    this.#stage.link.hurry(this.script.number);
    await this.#stage.link.request('cancel', this.script.number).catch(ignore);
  }

  async decide(call: Call, decision: Decision, answersRules: boolean): Promise<void> {
    this.waiting.delete(call.id);
    try {
      await this.#stage.link.request('decide', call.id, decision, answersRules);
    } catch (error) {
      this.waiting.set(call.id, call);
      throw error;
    }
  }

  end(outcome: RawResult | Error): void {
    this.#hasEnded = true;
    this.#ended?.abort();
    if (outcome instanceof Error) this.#caller?.reject(outcome);
    else this.#caller?.resolve(toResult(outcome));
  }

  /** Takes over the paused run of another sandbox. */
  copy(original: Run): void {
    this.#out = [...original.#out];
    this.#err = [...original.#err];
    this.#progress = original.#progress;
    for (const [id, call] of original.waiting) this.waiting.set(id, call);
    for (const [id, value] of original.#converted) this.#converted.set(id, value);
  }

  /** Takes over a run that was loaded. */
  async inherit([out, err]: RawResult, calls: (Call & { given: string })[]): Promise<void> {
    this.#out = [out];
    this.#err = [err];
    for (const call of calls) {
      this.waiting.set(call.id, call);
      const convert = this.#stage.tools[call.tool]?.convert;
      if (!convert) continue;
      this.#converted.set(call.id, CHANGED);
      const approved = stringify(parseParams(call.params));
      // Some values cannot be converted twice, but a default from a factory is only in the result.
      for (const text of [call.params, call.given || call.params]) {
        const value = await convert(parseParams(text)).catch(ignore);
        if (stringify(value) === approved) this.#converted.set(call.id, value);
      }
    }
  }

  asLost(limit: number): LostRun {
    const { lastCallId } = this.#stage.auditor;
    const output = { out: concat(this.#out), err: concat(this.#err) };
    return { script: this.script, limit, ...output, progress: concat(this.#progress), lastCallId };
  }

  take(notice: Notice): void {
    switch (notice.type) {
      case 'output':
        return this.#takeOutput(notice.stream, notice.data);
      case 'call':
        this.#progress = [notice.progress[0], notice.progress[1] ?? this.#progress[1]!];
        return void this.#call(notice.call);
      case 'approve':
      case 'ask':
        return void this.#seekApproval(notice.call, notice.type === 'ask');
      case 'convert':
        return void this.#convert(notice.call);
      case 'stalled':
        return void this.#pauseIfStalled();
    }
  }

  #takeOutput(stream: number, data: Bytes): void {
    (stream === 1 ? this.#out : this.#err).push(data);
    try {
      this.#options.onOutput?.(stream === 1 ? 'stdout' : 'stderr', data);
    } catch (error) {
      report('onOutput failed, so the run is cancelled', error);
      this.#options.onOutput = undefined;
      void this.cancel();
    }
  }

  #context({ key }: Call): ToolContext {
    const { signal } = (this.#ended ??= new AbortController());
    return { signal, key, agentContext: this.#options.agentContext };
  }

  async #convert({ id, tool, method, params }: Call): Promise<void> {
    let checked: string;
    try {
      const converted = await this.#stage.tools[tool]!.convert!(parseParams(params));
      checked = stringify(converted);
      this.#converted.set(id, converted);
    } catch (error) {
      return this.#answer(id, ['answer', Outcome.badArguments, explainConversion(method, error)]);
    }
    if (!this.#hasEnded) this.#stage.link.request('convert', id, checked).catch(ignore);
  }

  async #call(call: Call): Promise<void> {
    const { id, tool, method, params } = call;
    const { link, auditor, desk, tools, options } = this.#stage;
    if (desk.isStale(call.edition)) {
      return this.#answer(id, ['answer', Outcome.denied, `${method} ${STALE}`]);
    }
    const doubt = auditor.doubtAbout(id);
    const isAudited = !doubt || (await doubt);
    if (this.#hasEnded || this.#isCancelled) return;
    if (!isAudited) return void link.request('withdraw', id).catch(ignore);
    const { toolHandler } = options;
    if (tool < 0 && !toolHandler) return this.#answer(id, ['fail', Failure.noFunction, '']);
    const converted = this.#converted.get(id);
    this.#converted.delete(id);
    if (converted === CHANGED) return this.#answer(id, ['fail', Failure.changed, '']);
    const context = this.#context(call);
    const make = () => {
      const given = converted ?? parseParams(params);
      return tool >= 0 ? tools[tool]!.run(given, context) : toolHandler!(method, given, context);
    };
    this.#answer(id, await callTool(method, make, context.signal));
  }

  #answer(id: number, [request, code, value]: Answer): void {
    if (!this.#hasEnded) this.#stage.link.request(request, id, code, value).catch(ignore);
  }

  async #consult(call: Call, isForRules: boolean): Promise<[Verdict, answersRules: boolean]> {
    const { approve, onAsk } = this.#stage.options;
    const request = toRequest(call);
    if (!isForRules) {
      const verdict = approve ? await approve(request) : true;
      const { needsApproval } = this.#stage.tools[call.tool] ?? {};
      const params = this.#converted.get(call.id) ?? request.params;
      if (!toDecision(verdict).allow || !(await needsApproval?.(params, this.#context(call)))) {
        return [verdict, false];
      }
    }
    return [onAsk ? await onAsk(request) : PAUSE, true];
  }

  async #seekApproval(call: Call, isForRules: boolean): Promise<void> {
    this.#asking++;
    this.#asked++;
    const [verdict, answersRules] = await this.#consult(call, isForRules).catch((error) => {
      report(`approval failed for ${call.method}, so the call is refused`, error);
      return [false, false] as const;
    });
    if (verdict === PAUSE) {
      this.waiting.set(call.id, call);
    } else if (!this.#hasEnded) {
      await this.decide(call, toDecision(verdict), answersRules).catch((error) => {
        if (!this.#hasEnded && !this.#isCancelled) report(`${call.method} goes on waiting`, error);
      });
    }
    this.#asking--;
    await this.#pauseIfStalled();
  }

  async #pauseIfStalled(): Promise<void> {
    const mayPause = () =>
      this.waiting.size > 0 &&
      !(this.#asking || this.#hasEnded || this.#isCancelled || this.isPaused);
    if (!mayPause()) return;
    const [asked, caller] = [this.#asked, this.#caller];
    const raw = await this.#stage.link.request('pause').catch(ignore);
    if (!raw || !mayPause() || asked !== this.#asked || caller !== this.#caller) return;
    this.#onPause();
    caller?.resolve(toResult(raw, [...this.waiting.values()].map(toRequest)));
  }
}
