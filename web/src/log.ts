// Reading the hash-chained audit log.
import { HASH_DIGITS } from './abi.js';
import type { AuditEntry } from './audit.js';
import { decode, toBytes, type Bytes } from './bytes.js';
import { SandboxError } from './errors.js';
import { Library } from './library.js';

export interface AuditLog {
  entries: AuditEntry[];
  /** The last line's hash. Keep it elsewhere to notice lines cut from the log's end. */
  head: string;
  /** The last line was cut off as it was written, and its call was never made. */
  torn: boolean;
}

/**
 * Takes a log's contents, and throws at the first line that was changed, added or removed. `head`
 * is from an earlier verification, and must still be in the log.
 */
export async function verifyAuditLog(log: Uint8Array | string, head?: string): Promise<AuditLog> {
  const bytes = toBytes(log, 'a log');
  const [joined, torn] = (await Library.load()).call<[Bytes, number]>('logVerify', bytes);
  const hashes = ('0'.repeat(HASH_DIGITS) + decode(joined)).match(
    RegExp(`.{${HASH_DIGITS}}`, 'g'),
  )!;
  if (head !== undefined && !hashes.includes(head)) {
    throw new SandboxError(`no line has the hash ${head}; the log was cut or rewritten`);
  }
  const entries = decode(bytes)
    .split('\n', hashes.length - 1)
    .map((line) => JSON.parse(line));
  return { entries, head: hashes.at(-1)!, torn: torn !== 0 };
}
