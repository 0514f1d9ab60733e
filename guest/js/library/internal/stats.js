// What `fs` says about a file.

const { constants } = require('internal/files');

const TYPE_TESTS = {
  isFile: 'S_IFREG',
  isDirectory: 'S_IFDIR',
  isSymbolicLink: 'S_IFLNK',
  isFIFO: 'S_IFIFO',
  isCharacterDevice: 'S_IFCHR',
  isBlockDevice: 'S_IFBLK',
  isSocket: 'S_IFSOCK',
};

function addTypeTests(Class, modeOf) {
  for (const [name, type] of Object.entries(TYPE_TESTS)) {
    const value = function () {
      return (Number(modeOf(this)) & constants.S_IFMT) === constants[type];
    };
    Object.defineProperty(Class.prototype, name, { value, writable: true, configurable: true });
  }
}

class Stats {
  constructor([mode, nlink, uid, ino, size, atime, mtime, ctime], options) {
    Object.assign(this, { dev: 1, mode, nlink, uid, gid: uid, rdev: 0, blksize: 4096, ino, size });
    this.blocks = Math.ceil(size / 4096) * 8;
    const times = { atime, mtime, ctime, birthtime: Math.min(mtime, ctime) };
    for (const name in times) this[`${name}Ms`] = times[name] / 1000;
    if (!options?.bigint) return;
    for (const name of Object.keys(this)) this[name] = BigInt(Math.floor(this[name]));
    for (const name in times) this[`${name}Ns`] = BigInt(times[name]) * 1000n;
  }
}
addTypeTests(Stats, (stats) => stats.mode);
for (const name of ['atime', 'mtime', 'ctime', 'birthtime']) {
  Object.defineProperty(Stats.prototype, name, {
    enumerable: true,
    get() {
      return new Date(Math.round(Number(this[`${name}Ms`])));
    },
  });
}

class Dirent {
  #mode;

  static {
    addTypeTests(this, (entry) => entry.#mode);
  }

  constructor(name, parentPath, mode) {
    this.name = name;
    this.parentPath = parentPath;
    this.#mode = mode;
  }

  // What older versions of Node called it.
  get path() {
    return this.parentPath;
  }
}

// An open folder.
class Dir {
  #entries;

  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.values();
  }

  readSync() {
    return this.#entries.next().value ?? null;
  }

  async read() {
    return this.readSync();
  }

  closeSync() {
    this.#entries = [].values();
  }

  async close() {
    this.closeSync();
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#entries;
  }
}

module.exports = { Stats, Dirent, Dir };
