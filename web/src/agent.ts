// The sandbox as one tool for an agent, with a copy for each conversation.
import { CONTEXT_BUDGET, CONTEXT_BUDGET_MIN, LanguageNames, LANGUAGES } from './abi.js';
import { encode } from './bytes.js';
import { Library } from './library.js';
import type { Identity, SandboxOptions } from './options.js';
import { encodeStrictly } from './policy.js';
import type { Attachment, ExecutionResult } from './result.js';
import type { StepOptions } from './run.js';
import { Sandbox, type Language } from './sandbox.js';
import { encodeClosed, readTools } from './toolset.js';

export interface SandboxToolOptions extends SandboxOptions {
  /** For each tool and parameter, a comparison such as "<=1000" or a list of values. */
  constraints?: Record<string, Record<string, unknown>>;
  /** Each tool's budget for the sandbox's life, or one number that each of them gets. */
  maxCalls?: Record<string, number> | number;
  /** The most characters to return. The rest goes to a file in the sandbox. */
  contextBudget?: number;
}

/** What a model should be given. */
export interface Reply {
  text: string;
  attachments: Attachment[];
}

const NAMES = LanguageNames.filter((name) => name !== 'detect').sort();
const PARAMETERS = {
  type: 'object',
  properties: {
    code: { type: 'string', description: 'The script, in Python, JavaScript or bash.' },
    language: {
      type: 'string',
      enum: NAMES,
      description: 'Without it, the text of the script decides.',
    },
  },
  required: ['code'],
  additionalProperties: false,
};
const NOT_RUN = 'This script was not run: an earlier one waits.';
const NEW_SANDBOX =
  "[This is a new sandbox: any files and variables from this conversation's earlier scripts are gone.]\n";

function readScript(given: unknown): { code: string; language?: Language } {
  const { code, language, ...others } =
    (typeof given === 'string' ? JSON.parse(given) : given) ?? {};
  if (typeof code !== 'string')
    throw new TypeError('"code" must be a string that holds the script');
  const [other] = Object.keys(others);
  if (other) throw new TypeError(`there is no "${other}", only "code" and "language"`);
  if (language === undefined || language === null) return { code };
  if (Object.hasOwn(LANGUAGES, language)) return { code, language };
  throw new TypeError(`"language" is one of ${NAMES.join(', ')}`);
}

/** Remembers any number of names in 2 MiB. It errs only by claiming one that it never got. */
class BloomFilter {
  readonly #bits = new Uint8Array(1 << 21);

  add(name: string): void {
    for (const place of this.#places(name)) this.#bits[place >> 3]! |= 1 << (place & 7);
  }

  has(name: string): boolean {
    return this.#places(name).every((place) => this.#bits[place >> 3]! & (1 << (place & 7)));
  }

  #places(name: string): number[] {
    return [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35].map((factor) => {
      let hash = factor;
      for (const byte of encode(name)) hash = Math.imul(hash ^ (hash >>> 15) ^ byte, factor);
      return hash >>> 8;
    });
  }
}

/** Runs a model's scripts, and gives what the model should read. */
export class SandboxTool {
  /** The JSON Schema of what `call` takes. */
  readonly parameters = structuredClone(PARAMETERS);
  /** Past this many, the conversations that were least recently used go. */
  maxConversations = 1000;
  readonly #conversations = new Map<string, Promise<SandboxTool>>();
  #dropped: BloomFilter | undefined;
  /** What the model has yet to be told. */
  #notice = '';
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly sandbox: Sandbox,
    /** For the tool's definition: at most 2,048 bytes. */
    readonly description: string,
    readonly contextBudget: number = CONTEXT_BUDGET,
  ) {}

  /** Stdout, then any stderr and exit status. A failing script never throws. */
  async run(code: string, language?: Language, options: StepOptions = {}): Promise<string> {
    return (await this.reply({ code, language }, options)).text;
  }

  /** Answers a model's tool call, given as an object or as JSON. Bad arguments never throw. */
  async call(given: unknown, options: StepOptions = {}): Promise<string> {
    return (await this.reply(given, options)).text;
  }

  /** As `call`, with the files that the script has attached. */
  async reply(given: unknown, options: StepOptions = {}): Promise<Reply> {
    let script;
    try {
      script = readScript(given);
    } catch (error) {
      const why = (error as Error).message;
      return { text: `The script was not run. Its arguments are invalid: ${why}`, attachments: [] };
    }
    const { code, language } = script;
    // Whether an earlier script has paused is known only once it is this one's turn.
    const reply = this.#queue.then(async () => {
      const { pending } = this.sandbox;
      const refusal = { stdout: '', stderr: NOT_RUN, exitCode: 1, pending } as ExecutionResult;
      if (pending.length > 0) return this.render(refusal);
      return this.render(await this.sandbox.run(code, { ...options, language, lenient: true }));
    });
    this.#queue = reply.catch(() => {});
    return reply;
  }

  async render(result: ExecutionResult): Promise<Reply> {
    const text = await this.sandbox.render(result, { contextBudget: this.contextBudget });
    const notice = this.#notice;
    this.#notice = '';
    const attachments = (result.attachments ?? []).filter(({ obstacle }) => !obstacle);
    // Some providers refuse an empty message.
    return { text: notice + (text || '[no output]'), attachments };
  }

  /** How to use the sandbox, with the tools that may be called and their limits. */
  systemPrompt(): Promise<string> {
    return this.sandbox.systemPrompt();
  }

  /** A copy of the files and variables. Budgets stay shared, unless it gets another `account`. */
  async fork(identity?: Identity): Promise<SandboxTool> {
    return new SandboxTool(await this.sandbox.fork(identity), this.description, this.contextBudget);
  }

  /**
   * The copy that is kept under a name. `hasHistory` says that the model remembers earlier scripts:
   * a new copy then gets every label that they could have given, and the model is told of the loss.
   */
  conversation(name: string, { hasHistory = false } = {}): Promise<SandboxTool> {
    // A missing name must not put all the users who lack one in the same sandbox.
    if (typeof name !== 'string' || !name) {
      return Promise.reject(new TypeError(`a conversation's name is a text, not ${name}`));
    }
    const kept = this.#conversations;
    const tool =
      kept.get(name) ?? this.#begin(name, hasHistory || this.#dropped?.has(name) === true);
    kept.delete(name);
    // One that is dropped is not closed, since a caller may still be using it.
    for (const oldest of kept.keys()) {
      if (kept.size < this.maxConversations) break;
      kept.delete(oldest);
      (this.#dropped ??= new BloomFilter()).add(oldest);
    }
    kept.set(name, tool);
    tool.catch(() => kept.get(name) === tool && kept.delete(name));
    return tool;
  }

  /** Frees a conversation's sandbox. */
  async forget(name: string): Promise<void> {
    const tool = this.#conversations.get(name);
    this.#conversations.delete(name);
    (await tool)?.sandbox.close();
  }

  /** Frees its sandbox, and those of its conversations. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#conversations.keys()].map((name) => this.forget(name)));
    this.sandbox.close();
  }

  async #begin(thread: string, hasHistory: boolean): Promise<SandboxTool> {
    const tool = await this.fork({ context: { ...this.sandbox.context, thread } });
    // A script that waits in the original is not this conversation's.
    tool.sandbox.cancel();
    if (hasHistory) {
      await tool.sandbox.assumeLabels();
      tool.#notice = NEW_SANDBOX;
    }
    return tool;
  }
}

/** Makes a sandbox whose scripts can call the tools. Options that it does not name are Sandbox's. */
export async function createSandboxTool(options: SandboxToolOptions = {}): Promise<SandboxTool> {
  const { constraints, maxCalls, contextBudget = CONTEXT_BUDGET, ...rest } = options;
  if (!(contextBudget >= CONTEXT_BUDGET_MIN)) {
    throw new RangeError(`contextBudget must be at least ${CONTEXT_BUDGET_MIN} characters`);
  }
  if (constraints !== undefined || maxCalls !== undefined) {
    if (rest.capabilities !== undefined || rest.policy !== undefined) {
      throw new TypeError('give either capabilities or a policy, or constraints and maxCalls');
    }
    const shorthand = encodeStrictly({
      constraints: constraints ?? {},
      max_calls: maxCalls ?? null,
    });
    const tools = encodeClosed(readTools(rest.tools));
    const capabilities = (await Library.load()).withTools('shorthand', tools, shorthand);
    // One link has both, as in Python, so that an account's budgets have the same keys there.
    const rules = encodeStrictly(rest.rules ?? []);
    rest.policy = `{"version":2,"capabilities":${capabilities},"rules":${rules}}`;
    rest.rules = undefined;
  }
  const sandbox = await Sandbox.create(rest);
  return new SandboxTool(sandbox, await sandbox.toolDescription(), contextBudget);
}
