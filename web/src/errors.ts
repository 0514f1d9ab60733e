import { ErrorKind } from './abi.js';

/** The base of this package's own errors. */
export class SandboxError extends Error {
  override name = 'SandboxError';
}

/** Throw this in a tool to show the script your text. Other errors show only their name. */
export class ToolError extends SandboxError {
  override name = 'ToolError';
}

/** From a tool of this package: the call is denied, as if by the gate. */
export class ToolDenial extends ToolError {}

const ERRNO: Record<number, [code: string, text: string]> = {
  1: ['EPERM', 'operation not permitted'],
  2: ['ENOENT', 'no such file or directory'],
  5: ['EIO', 'input/output error'],
  12: ['ENOMEM', "the sandbox's memory limit is too low"],
  13: ['EACCES', 'permission denied'],
  16: ['EBUSY', 'resource busy'],
  17: ['EEXIST', 'file already exists'],
  20: ['ENOTDIR', 'not a directory'],
  21: ['EISDIR', 'is a directory'],
  22: ['EINVAL', 'invalid argument'],
  27: ['EFBIG', 'file too large'],
  28: ['ENOSPC', "the sandbox's disk or files limit is reached"],
  30: ['EROFS', 'only /workspace and /tmp are writable'],
  36: ['ENAMETOOLONG', 'name too long'],
  39: ['ENOTEMPTY', 'directory not empty'],
  40: ['ELOOP', 'too many symbolic links'],
};

/** A failure of `sandbox.fs`. `code` is as in Node, such as "ENOENT". */
export class FileError extends SandboxError {
  override name = 'FileError';
  readonly code: string;

  constructor(errno: number, path: string) {
    const [code, text] = ERRNO[errno] ?? ['UNKNOWN', `error ${errno}`];
    super(`${code}: ${text}: ${path}`);
    this.code = code;
  }
}

/** A replay did not do what was recorded. `index` is the first event that differs. */
export class ReplayError extends SandboxError {
  override name = 'ReplayError';
  readonly index: number;

  constructor(message: string, index: number) {
    super(message);
    this.index = index;
  }
}

/** An AmlaError, in a form that can cross between threads. */
export class HostFailure {
  constructor(
    readonly kind: number,
    readonly number: number,
    readonly message: string,
  ) {}
}

export function toError({ kind, number, message }: HostFailure): SandboxError {
  message = message.replace('repeats_are_harmless=True', 'repeatsAreHarmless: true');
  if (kind === ErrorKind.file) return new FileError(number, message);
  if (kind === ErrorKind.replay) return new ReplayError(message, number);
  return new SandboxError(message);
}
