const { abortError } = require('internal/errors');
const { constants } = require('internal/files');
const sync = require('internal/fs_sync');
const { complete } = require('internal/loop');

// The work is done at once, but the outcome waits for the event loop, as Node's does.
function promised(operation) {
  return (...args) =>
    new Promise((resolve, reject) => {
      try {
        const signal = args.at(-1)?.signal;
        if (signal?.aborted) throw abortError(signal);
        const value = operation(...args);
        complete(() => resolve(value));
      } catch (error) {
        complete(() => reject(error));
      }
    });
}

const isChunks = (data) =>
  typeof data === 'object' &&
  !ArrayBuffer.isView(data) &&
  (data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);

function acceptingChunks(name, defaultFlag) {
  const writeWhole = promised(sync[name]);
  async function writeChunks(file, chunks, options) {
    const fd = file.fd ?? sync.open(file, options?.flag ?? defaultFlag, options?.mode);
    try {
      for await (const chunk of chunks) sync.writeFile(fd, chunk, options);
    } finally {
      if (fd !== file.fd) sync.close(fd);
    }
  }
  return (file, data, options) => (isChunks(data) ? writeChunks : writeWhole)(file, data, options);
}

const NAMES =
  'access chmod copyFile cp link lstat lutimes mkdir mkdtemp opendir readFile readdir readlink realpath rename ' +
  'rm rmdir stat symlink truncate unlink utimes';
for (const name of NAMES.split(' ')) exports[name] = promised(sync[name]);

Object.assign(exports, {
  constants,
  writeFile: acceptingChunks('writeFile', 'w'),
  appendFile: acceptingChunks('appendFile', 'a'),
  open: promised(
    (path, flags, mode) =>
      new (require('internal/file_handle').FileHandle)(sync.open(path, flags, mode), path),
  ),
  async *glob(pattern, options) {
    yield* sync.glob(pattern, options);
  },
});
