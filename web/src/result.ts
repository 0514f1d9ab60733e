import { decode, encode } from './bytes.js';
import type { RawResult } from './protocol.js';
import type { Params } from './tools.js';

/** A call that the gate would allow, with the arguments that its tool would get. */
export interface ToolRequest {
  /** It numbers the call in its sandbox. */
  id: number;
  /** It names the call in every copy and process. */
  key: string;
  method: string;
  params: Params;
  /** Which `Ask` rules want an answer, and why. */
  reasons: string[];
}

const STATUS_PAUSED = 75;

/** JSON would spell bytes out one by one, so it is not shown them. */
function hide<Whole extends object>(whole: Whole, name: keyof Whole): Whole {
  return Object.defineProperty(whole, name, { enumerable: false });
}

/** A file that the script attached, with `show`. */
export interface Attachment {
  name: string;
  mediaType: string;
  data: Uint8Array;
  /** Why it should not be sent to a model, if there is a reason. */
  obstacle: string | null;
}

export interface ExecutionResult {
  stdout: string;
  stderr: string;
  stdoutBytes: Uint8Array;
  exitCode: number;
  success: boolean;
  /** The name of the limit that stopped the run, such as "timeout". */
  limit: string | null;
  /** An uncaught denial ended the script. */
  denied: boolean;
  /** The run's changes to files and variables were undone. */
  rolledBack: boolean;
  attachments: Attachment[];
  /** The calls that wait for `decide`. If there are any, the run has only paused. */
  pending: ToolRequest[];
}

function toAttachments(fields: Uint8Array[]): Attachment[] {
  return Array.from({ length: fields.length / 4 }, (_, index) => {
    const [name, type, data, obstacle] = fields.slice(index * 4) as [
      Uint8Array,
      Uint8Array,
      Uint8Array,
      Uint8Array,
    ];
    return {
      name: decode(name),
      mediaType: decode(type),
      data,
      obstacle: decode(obstacle) || null,
    };
  });
}

/** As the host keeps them: each name and each file after its size. */
export function packAttachments(attachments: Attachment[]): Uint8Array<ArrayBuffer> {
  const fields = attachments.flatMap(({ name, data }) => [encode(name), data]);
  const packed = new Uint8Array(fields.reduce((size, field) => size + 4 + field.length, 0));
  let at = 0;
  for (const field of fields) {
    new DataView(packed.buffer).setUint32(at, field.length, true);
    packed.set(field, at + 4);
    at += 4 + field.length;
  }
  return packed;
}

export function toResult(raw: RawResult, pending: ToolRequest[] = []): ExecutionResult {
  const [out, err, status, limit, denied, undone, ...attached] = raw;
  const exitCode = pending.length > 0 ? STATUS_PAUSED : status;
  const result = {
    stdout: decode(out),
    stderr: decode(err),
    stdoutBytes: out,
    exitCode,
    success: exitCode === 0,
    limit: decode(limit) || null,
    denied: denied !== 0,
    rolledBack: undone !== 0,
    attachments: toAttachments(attached).map((attachment) => hide(attachment, 'data')),
    pending,
  };
  return hide(result, 'stdoutBytes');
}
