// `fs`, which is also the global. Each function takes a callback, and without one gives a promise.

const { codedError } = require('internal/errors');
const { constants, toPath } = require('internal/files');
const sync = require('internal/fs_sync');
const { complete } = require('internal/loop');
const { Stats, Dirent, Dir } = require('internal/stats');
const promises = require('fs/promises');
const { modeOf } = native('paths');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

// The callbacks of these also get the buffer.
const COUNT_NAMES = { read: 'bytesRead', write: 'bytesWritten' };

function callBack(name, args, callback) {
  let outcome;
  try {
    const value = sync[name](...args);
    outcome =
      name in COUNT_NAMES ? [null, value, args[1]] : value === undefined ? [null] : [null, value];
  } catch (error) {
    if (error instanceof TypeError) throw error;
    outcome = [error];
  }
  complete(() => callback(...outcome));
}

for (const name of Object.keys(sync)) {
  const promised =
    promises[name] ??
    (async (...args) => {
      const value = sync[name](...args);
      return name in COUNT_NAMES ? { [COUNT_NAMES[name]]: value, buffer: args[1] } : value;
    });
  exports[name] = (...args) => {
    const last = args.pop();
    return typeof last === 'function' ? callBack(name, args, last) : promised(...args, last);
  };
  if (name in COUNT_NAMES) exports[name][PROMISIFIED] = promised;
  exports[`${name}Sync`] = sync[name];
}

exports.realpath.native = exports.realpath;
exports.realpathSync.native = exports.realpathSync;

function existsSync(path) {
  try {
    return modeOf(toPath(path)) !== 0;
  } catch {
    return false;
  }
}

function exists(path, callback) {
  const answer = existsSync(path);
  return callback ? complete(() => callback(answer)) : Promise.resolve(answer);
}
exists[PROMISIFIED] = (path) => exists(path);

function watch() {
  throw codedError(
    Error,
    'ERR_NOT_SUPPORTED',
    'Watching files is not supported in this sandbox; read them again instead',
  );
}

Object.assign(exports, {
  promises,
  constants,
  Stats,
  Dirent,
  Dir,
  exists,
  existsSync,
  watch,
  watchFile: watch,
});

for (const name of ['ReadStream', 'WriteStream']) {
  Object.defineProperty(exports, name, {
    get: () => require('internal/fs_streams')[name],
    configurable: true,
  });
  exports[`create${name}`] = (path, options) => new exports[name](path, options);
}
