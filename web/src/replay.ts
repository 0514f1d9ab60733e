import { LanguageNames, Message, MomentKindNames, OutcomeNames } from './abi.js';
import { decode, type Bytes } from './bytes.js';
import { FileSystem } from './files.js';
import { Link, makeRequest, type Owner } from './link.js';
import { checkKeys } from './keys.js';
import { makeSetup, type Limits } from './options.js';
import type { Notice, RawMoment, Setup } from './protocol.js';
import { toResult, type ExecutionResult } from './result.js';
import type { StepOptions } from './run.js';
import { report } from './tools.js';

type LanguageName = Exclude<(typeof LanguageNames)[number], 'detect'>;

type Details =
  | { type: 'load' | 'step' }
  | { type: 'file'; action: 'write' | 'mkdir' | 'remove'; path: string; size: number }
  | { type: 'start'; language: LanguageName | null; script: string }
  /** `params` is JSON, cut short if it is long. */
  | { type: 'call'; id: number; method: string; params: string }
  | { type: 'answer'; id: number; outcome: (typeof OutcomeNames)[number]; value: Uint8Array }
  | { type: 'end'; exitCode: number; limit: string | null };

export type ReplayEvent = Details & {
  /** How many runs had ended before it. */
  run: number;
  /** The sandbox's clock when it was last read, if it has been. */
  time: Date | null;
};

export interface ReplayOptions {
  /** They bound the replay of each run, so raise those that the recorded sandbox had raised. */
  limits?: Limits;
  /** Gets output in the order that it was written, whenever it is played. */
  onOutput?: StepOptions['onOutput'];
}

function readDetails([kind, , id, code, , name, data]: RawMoment): Details {
  const type = MomentKindNames[kind]!;
  switch (type) {
    case 'file': {
      const action =
        code === Message.fsWrite ? 'write' : code === Message.fsMkdir ? 'mkdir' : 'remove';
      return { type, action, path: decode(name), size: data.length };
    }
    case 'start': {
      const name = LanguageNames[code] ?? 'detect';
      return { type, language: name === 'detect' ? null : name, script: decode(data) };
    }
    case 'call':
      return { type, id, method: decode(name), params: decode(data) };
    case 'answer':
      return { type, id, outcome: OutcomeNames[code] ?? 'failed', value: data };
    case 'end':
      return { type, exitCode: code, limit: decode(name) || null };
    default:
      return { type };
  }
}

function readEvent(moment: RawMoment): ReplayEvent {
  const [, run, , , time] = moment;
  return { ...readDetails(moment), run, time: time ? new Date(time / 1000) : null };
}

/** A recording, played in a sandbox of its own. No tool is called. */
export class Replay {
  /** The files as they were at the latest `seek`. They cannot be changed. */
  readonly fs: FileSystem;
  readonly #link: Link;
  readonly #owner: Owner;
  #events: ReplayEvent[] = [];
  #position = 0;

  private constructor(setup: Setup, recording: Bytes, onOutput: ReplayOptions['onOutput']) {
    const rebuild = () => makeRequest('replayResume', setup, recording, this.#position);
    const notice = (notice: Notice) => {
      if (notice.type !== 'output') return;
      try {
        onOutput?.(notice.stream === 1 ? 'stdout' : 'stderr', notice.data);
      } catch (error) {
        report('onOutput failed', error);
      }
    };
    this.#owner = { rebuild, notice, closed() {} };
    this.#link = new Link(this.#owner);
    this.fs = new FileSystem((...args) => this.#link.request('file', ...args));
  }

  static async open(recording: Uint8Array, options: ReplayOptions = {}): Promise<Replay> {
    if (!(recording instanceof Uint8Array)) throw new TypeError('a recording is a Uint8Array');
    checkKeys(options, ['limits', 'onOutput'], 'option');
    const setup = makeSetup({ limits: options.limits });
    const bytes: Bytes = new Uint8Array(recording);
    const player = new Replay(setup, bytes, options.onOutput);
    player.#events = (await player.#link.open('replayOpen', setup, bytes)).map(readEvent);
    return player;
  }

  get events(): readonly ReplayEvent[] {
    return this.#events;
  }

  /**
   * Goes forward or back to just after the first `count` events. Gives that run's output so far, or
   * its whole result if the last of them is an "end".
   */
  async seek(count: number): Promise<ExecutionResult> {
    if (!Number.isInteger(count) || count < 0 || count > this.#events.length) {
      throw new RangeError(`seek takes a whole number from 0 to ${this.#events.length}`);
    }
    const result = await this.#link.request('replaySeek', count);
    this.#position = count;
    return toResult(result);
  }

  close(): void {
    this.#link.close();
  }
}

/** Plays a whole recording, and gives the result of each run. */
export async function replay(
  recording: Uint8Array,
  options: ReplayOptions = {},
): Promise<ExecutionResult[]> {
  const player = await Replay.open(recording, options);
  try {
    const results = [];
    for (const [index, event] of player.events.entries()) {
      if (event.type === 'end') results.push(await player.seek(index + 1));
    }
    return results;
  } finally {
    player.close();
  }
}
