// A folder of this machine as a mount's store. No link is followed on the way to a file.
import * as fs from 'node:fs';
import { MountQuestion } from './abi.js';
import type { Folders } from './session.js';

const ERRNO: Record<string, number> = { ENOENT: 2, EACCES: 13, ENOTDIR: 20, EISDIR: 21 };
const EIO = 5;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const SLASH = Buffer.from('/');

function refuse(code: string): never {
  throw Object.assign(new Error(code), { code });
}

function field(bytes: Buffer): Buffer[] {
  const size = Buffer.alloc(4);
  size.writeUint32LE(bytes.length);
  return [size, bytes];
}

/** As abi.h has it. A regular file's target is its version. */
function entry(path: Buffer, name: Buffer): Buffer[] {
  const facts = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!facts) return [];
  const head = Buffer.alloc(20);
  head.writeUint32LE(Number(facts.mode) & 0o170777);
  head.writeBigUint64LE(facts.size, 4);
  head.writeBigInt64LE(facts.mtimeNs / 1000n, 12);
  const version = facts.isFile() ? `${facts.size} ${facts.mtimeNs} ${facts.ctimeNs}` : '';
  const target = facts.isSymbolicLink() ? fs.readlinkSync(path, 'buffer') : Buffer.from(version);
  return [head, ...field(name), ...field(target)];
}

function checkFolder(path: Buffer): void {
  if (!fs.realpathSync.native(path, 'buffer').equals(path)) refuse('ENOTDIR');
}

/** `hasExclusions` refuses a file with several names, one of which may be excluded. */
function read(path: Buffer, offset: number, answer: Uint8Array, hasExclusions: boolean): number {
  // Merely opening a device or a pipe can have effects.
  const facts = fs.lstatSync(path);
  if (!facts.isFile() || (hasExclusions && facts.nlink > 1)) refuse('EACCES');
  const file = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    let size = 0;
    for (let got = 1; got && size < answer.length; size += got) {
      got = fs.readSync(file, answer, size, answer.length - size, offset + size);
    }
    return size;
  } finally {
    fs.closeSync(file);
  }
}

export const askFolder: Folders = ({ folder, exclude }, kind, inner, offset, answer) => {
  try {
    const top = Buffer.from(folder);
    const path =
      inner.length > 0
        ? Buffer.concat([folder === '/' ? top.subarray(1) : top, SLASH, inner])
        : top;
    const isListing = kind === MountQuestion.list;
    checkFolder(isListing ? path : path.subarray(0, Math.max(path.lastIndexOf(SLASH), 1)));
    if (kind === MountQuestion.read) return read(path, offset, answer, exclude !== '');
    const parts = isListing
      ? fs
          .readdirSync(path, 'buffer')
          .flatMap((name) => entry(Buffer.concat([path, SLASH, name]), name))
      : entry(path, Buffer.alloc(0));
    if (!isListing && parts.length === 0) refuse('ENOENT');
    const entries = Buffer.concat(parts);
    if (entries.length <= answer.length) answer.set(entries);
    return entries.length;
  } catch (error) {
    return -(ERRNO[(error as { code: string }).code] ?? EIO);
  }
};
