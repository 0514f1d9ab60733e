// A recording as a list of moments, each with the output that led up to it.
import { Replay, type FileSystem, type ReplayEvent } from 'amla-sandbox';
import { parseExactly, summarize } from './calls.js';
import { formatSize, type Tone } from './dom.js';
import type { Piece } from './output.js';
import { LIMITS } from './session.js';

export interface Moment {
  event: ReplayEvent;
  /** How many of the recording's events have been played at it. */
  played: number;
  /** The index of its run's first moment. */
  start: number;
  tone: Tone;
  tag: string;
  /** For a row, and in full. */
  summary: string;
  detail: string;
}

type Call = Extract<ReplayEvent, { type: 'call' }>;

function summarizeCall({ method, params }: Call): string {
  try {
    return `${method} ${summarize(parseExactly(params))}`;
  } catch {
    // They were cut short, or are the words of an invalid call.
    return `${method} ${params}`;
  }
}

function describe(
  event: ReplayEvent,
  calls: Map<number, Call>,
): [Tone, tag: string, summary: string, detail?: string] {
  switch (event.type) {
    case 'start':
      calls.clear();
      return ['info', `run ${event.run + 1}`, event.script];
    case 'call':
      calls.set(event.id, event);
      return ['ask', 'call', summarizeCall(event), `${event.method} ${event.params}`];
    case 'answer': {
      const { outcome, value } = event;
      const call = calls.get(event.id);
      const text = outcome === 'bytes' ? formatSize(value.length) : new TextDecoder().decode(value);
      const texts = [
        `${call?.method ?? 'about tools'} → ${text}`,
        `${call ? `${call.method} ${call.params}` : 'about tools'}\n→ ${text}`,
      ] as const;
      if (['json', 'text', 'bytes'].includes(outcome)) return ['good', 'answer', ...texts];
      return ['bad', outcome === 'denied' ? 'denied' : 'error', ...texts];
    }
    case 'file':
      return [
        '',
        event.action,
        event.action === 'write' ? `${event.path}, ${formatSize(event.size)}` : event.path,
      ];
    case 'end': {
      const text = `exit code ${event.exitCode}${event.limit ? `, stopped by ${event.limit}` : ''}`;
      return [event.exitCode === 0 ? 'info' : 'bad', 'end', text];
    }
    default:
      return ['', 'load', 'a saved sandbox was loaded'];
  }
}

export class Playback {
  readonly moments: Moment[] = [];
  /** For each moment that has been played once. Going back to those needs no second play. */
  readonly #output: Piece[][] = [];
  #replay!: Replay;
  #written: [stream: 'stdout' | 'stderr', data: Uint8Array][] = [];
  #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  #sizes = { stdout: 0, stderr: 0 };

  static async open(recording: Uint8Array): Promise<Playback> {
    const playback = new Playback();
    playback.#replay = await Replay.open(recording, {
      limits: { recording: LIMITS.recording },
      onOutput: (stream, data) => playback.#written.push([stream, data]),
    });
    const calls = new Map<number, Call>();
    let start = 0;
    for (const [index, event] of playback.#replay.events.entries()) {
      if (event.type === 'step') continue;
      if (event.type === 'start') start = playback.moments.length;
      const [tone, tag, summary, detail = summary] = describe(event, calls);
      playback.moments.push({ event, played: index + 1, start, tone, tag, summary, detail });
    }
    return playback;
  }

  /** The run's output after `position` moments, if they have been played. */
  outputAt(position: number): Piece[] | undefined {
    if (position > this.#output.length) return undefined;
    return this.#output.slice(this.moments[position - 1]?.start ?? 0, position).flat();
  }

  /** Plays the first moment that has not been played. */
  async playNext(): Promise<void> {
    const { event, played } = this.moments[this.#output.length]!;
    await this.filesAt(this.#output.length);
    this.#written = [];
    const result = await this.#replay.seek(played);
    if (event.type === 'start') {
      this.#decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
      this.#sizes = { stdout: 0, stderr: 0 };
    }
    const pieces = this.#written.map(([stream, data]): Piece => {
      const text = this.#decoders[stream].decode(data, { stream: true });
      this.#sizes[stream] += text.length;
      return [text, stream];
    });
    // A limit's message, and all that a rolled-back run wrote, are stored and not played.
    for (const stream of event.type === 'end' ? (['stdout', 'stderr'] as const) : []) {
      pieces.push([result[stream].slice(this.#sizes[stream]), stream]);
    }
    this.#output.push(pieces);
  }

  /** Going back plays from the start, which takes as long as the runs did. */
  async filesAt(position: number): Promise<FileSystem> {
    await this.#replay.seek(this.moments[position - 1]?.played ?? 0);
    return this.#replay.fs;
  }

  close(): void {
    this.#replay.close();
  }
}
