import { decode } from './bytes.js';
import type { RawResult } from './protocol.js';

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
}

export function toResult([out, err, exitCode, limit, denied, undone]: RawResult): ExecutionResult {
  return {
    stdout: decode(out),
    stderr: decode(err),
    stdoutBytes: out,
    exitCode,
    success: exitCode === 0,
    limit: decode(limit) || null,
    denied: denied !== 0,
    rolledBack: undone !== 0,
  };
}
