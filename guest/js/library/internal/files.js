// The arguments that the functions of `fs` share.

const { codedError, invalidType } = require('internal/errors');
const { READ, WRITE, CREATE, TRUNCATE, APPEND, EXCLUSIVE } = native('descriptors');

const constants = {
  F_OK: 0,
  R_OK: 4,
  W_OK: 2,
  X_OK: 1,
  COPYFILE_EXCL: 1,
  O_RDONLY: 0,
  O_WRONLY: 1,
  O_RDWR: 2,
  O_CREAT: 64,
  O_EXCL: 128,
  O_TRUNC: 512,
  O_APPEND: 1024,
  S_IFMT: 0o170000,
  S_IFREG: 0o100000,
  S_IFDIR: 0o040000,
  S_IFCHR: 0o020000,
  S_IFBLK: 0o060000,
  S_IFIFO: 0o010000,
  S_IFLNK: 0o120000,
  S_IFSOCK: 0o140000,
};
for (const [who, shift] of [
  ['USR', 6],
  ['GRP', 3],
  ['OTH', 0],
]) {
  Object.assign(constants, {
    [`S_IR${who}`]: 4 << shift,
    [`S_IW${who}`]: 2 << shift,
    [`S_IX${who}`]: 1 << shift,
  });
  constants[`S_IRWX${who[0]}`] = 7 << shift;
}

const invalidValue = (name, value) =>
  codedError(
    TypeError,
    'ERR_INVALID_ARG_VALUE',
    `The argument '${name}' is invalid. Received '${value}'`,
  );

function toPath(path, name = 'path') {
  if (typeof path === 'string') return path;
  if (path instanceof Uint8Array) return Buffer.from(path).toString();
  if (path instanceof URL) return require('url').fileURLToPath(path);
  throw invalidType(name, 'of type string or an instance of Buffer or URL', path);
}

const isUtf8 = (encoding) => encoding === 'utf8' || encoding === 'utf-8';

// A string that is to be written as UTF-8, or bytes.
function toData(data, encoding, name = 'data') {
  if (typeof data === 'string')
    return !encoding || isUtf8(encoding) ? data : Buffer.from(data, encoding);
  if (ArrayBuffer.isView(data)) return data;
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

// An encoding stands for options that have only that.
function toOptions(options) {
  if (options === undefined || options === null) return {};
  if (typeof options === 'string') options = { encoding: options };
  if (typeof options !== 'object')
    throw invalidType('options', 'one of type string or object', options);
  const { encoding } = options;
  if (!encoding || isUtf8(encoding) || encoding === 'buffer' || Buffer.isEncoding(encoding))
    return options;
  throw codedError(
    TypeError,
    'ERR_INVALID_ARG_VALUE',
    `The argument 'encoding' is invalid encoding. Received '${encoding}'`,
  );
}

function toMode(mode, fallback) {
  const number =
    typeof mode === 'string' && /^[0-7]+$/.test(mode) ? parseInt(mode, 8) : (mode ?? fallback);
  if (!Number.isInteger(number) || number < 0) throw invalidValue('mode', mode);
  return number;
}

const FLAGS_BY_LETTER = {
  r: READ,
  w: WRITE | CREATE | TRUNCATE,
  a: WRITE | CREATE | APPEND,
  x: EXCLUSIVE,
  s: 0,
  '+': READ | WRITE,
};

function toFlags(flags) {
  if (flags === 'r') return READ;
  if (typeof flags === 'number') {
    const has = (name, flag) => (flags & constants[name] ? flag : 0);
    const access = [READ, WRITE, READ | WRITE][flags & 3];
    return (
      access |
      has('O_CREAT', CREATE) |
      has('O_EXCL', EXCLUSIVE) |
      has('O_TRUNC', TRUNCATE) |
      has('O_APPEND', APPEND)
    );
  }
  if (!/^(rs?|wx?|a[sx]?)\+?$/.test(flags)) throw invalidValue('flags', flags);
  return [...flags].reduce((bits, letter) => bits | FLAGS_BY_LETTER[letter], 0);
}

// In microseconds. A number counts seconds.
function toTime(time) {
  const seconds = time instanceof Date ? time.getTime() / 1000 : +time;
  if (!Number.isFinite(seconds))
    throw invalidType('time', 'an instance of Date or a time in seconds', time);
  return Math.round(seconds * 1e6);
}

module.exports = { constants, isUtf8, toPath, toData, toOptions, toMode, toFlags, toTime };
