// Every operation of `fs`, done at once. The other forms are made from these.

const { codedError, invalidType, systemError } = require('internal/errors');
const {
  constants,
  isUtf8,
  toPath,
  toData,
  toOptions,
  toMode,
  toFlags,
  toTime,
} = require('internal/files');
const { Stats, Dirent, Dir } = require('internal/stats');
const descriptors = native('descriptors');
const paths = native('paths');

const { S_IFDIR, S_IFMT } = constants;

const join = (folder, name) =>
  folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`;
const linkMode = (path) => paths.lstat(path)[0] & S_IFMT;

function encodeName(name, { encoding }) {
  if (!encoding || isUtf8(encoding)) return name;
  return encoding === 'buffer' ? Buffer.from(name) : Buffer.from(name).toString(encoding);
}

function open(path, flags, mode) {
  return descriptors.open(toPath(path), toFlags(flags ?? 'r'), toMode(mode, 0o666));
}

// `file` is a path, a descriptor or a FileHandle.
function withFile(file, flags, mode, use) {
  if (typeof (file?.fd ?? file) === 'number') return use(file.fd ?? file);
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    descriptors.close(fd);
  }
}

// A read gives undefined only for a pipe whose writer has not finished.
function waitFor(attempt) {
  for (;;) {
    const result = attempt();
    if (result !== undefined) return result;
    if (!native('tasks').advance(undefined, true))
      throw systemError('EAGAIN', 11, 'Resource temporarily unavailable', 'read');
  }
}

function readFile(file, options) {
  const { encoding, flag } = toOptions(options);
  const asText = isUtf8(encoding);
  const contents = withFile(file, flag, undefined, (fd) =>
    waitFor(() => descriptors.readAll(fd, asText)),
  );
  return asText || !encoding || encoding === 'buffer' ? contents : contents.toString(encoding);
}

function writeWith(defaultFlag, file, data, options) {
  const { encoding, flag = defaultFlag, mode } = toOptions(options);
  const bytes = toData(data, encoding);
  withFile(file, flag, mode, (fd) => descriptors.write(fd, bytes));
}

// Takes (offset, length, position) or an object of them.
function partOf(buffer, offset, length, position) {
  if (!ArrayBuffer.isView(buffer))
    throw invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
  if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
  offset ??= 0;
  length ??= buffer.byteLength - offset;
  if (offset < 0 || length < 0 || offset + length > buffer.byteLength) {
    const message = `The offset ${offset} and length ${length} are out of range for ${buffer.byteLength} bytes`;
    throw codedError(RangeError, 'ERR_OUT_OF_RANGE', message);
  }
  return [
    new Uint8Array(buffer.buffer, buffer.byteOffset + offset, length),
    Number(position ?? -1),
  ];
}

function statWith(call, path, options) {
  try {
    return new Stats(call(toPath(path)), options);
  } catch (error) {
    if (options?.throwIfNoEntry === false && (error.code === 'ENOENT' || error.code === 'ENOTDIR'))
      return undefined;
    throw error;
  }
}

function readdir(path, options) {
  const root = toPath(path);
  options = toOptions(options);
  const found = [];
  const folders = [''];
  for (const folder of folders) {
    const parent = folder ? require('path').join(root, folder) : root;
    for (const name of paths.scandir(parent)) {
      const mode = options.recursive || options.withFileTypes ? linkMode(join(parent, name)) : 0;
      if (options.recursive && mode === S_IFDIR) folders.push(join(folder, name));
      found.push(
        options.withFileTypes
          ? new Dirent(name, parent, mode)
          : encodeName(join(folder, name), options),
      );
    }
  }
  return found;
}

// With `recursive`, gives the first folder that it made.
function mkdir(path, options) {
  path = toPath(path);
  const { recursive, mode } = typeof options === 'object' ? (options ?? {}) : { mode: options };
  if (!recursive) return paths.mkdir(path, toMode(mode, 0o777));
  if (paths.modeOf(path) === S_IFDIR) return undefined;
  const parent = require('path').dirname(path);
  const first = parent === path || paths.modeOf(parent) ? undefined : mkdir(parent, options);
  if (paths.modeOf(path) !== S_IFDIR) paths.mkdir(path, toMode(mode, 0o777));
  return first ?? path;
}

function rm(path, { force, recursive } = {}) {
  path = toPath(path);
  const stats = statWith(paths.lstat, path, { throwIfNoEntry: !force });
  if (!stats) return;
  if (stats.isDirectory() && !recursive) {
    throw codedError(
      Error,
      'ERR_FS_EISDIR',
      `Path is a directory: rm returned EISDIR (is a directory) ${path}`,
    );
  }
  paths.rm(path);
}

function copyFile(from, to, mode) {
  from = toPath(from, 'src');
  to = toPath(to, 'dest');
  if (mode & constants.COPYFILE_EXCL && paths.modeOf(to))
    throw systemError('EEXIST', 17, '', 'copyfile', from, to);
  paths.copyfile(from, to);
  if (paths.modeOf(to) === constants.S_IFREG) paths.chmod(to, paths.stat(from)[0]);
}

function mkdtemp(prefix) {
  const letters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
  const path =
    toPath(prefix, 'prefix') +
    Array.from({ length: 6 }, () => letters[Math.floor(Math.random() * letters.length)]).join('');
  if (paths.modeOf(path)) return mkdtemp(prefix);
  paths.mkdir(path, 0o700);
  return path;
}

function write(fd, data, ...rest) {
  if (typeof data !== 'string') return descriptors.write(fd, ...partOf(data, ...rest));
  const [position, encoding] = rest;
  return descriptors.write(
    fd,
    toData(data, encoding),
    typeof position === 'number' ? position : -1,
  );
}

// Data is in the file as soon as it is written.
function fsync(fd) {
  descriptors.stat(fd);
}

module.exports = {
  open,
  readFile,
  readdir,
  mkdir,
  mkdtemp,
  rm,
  copyFile,
  write,
  fsync,
  fdatasync: fsync,
  close: (fd) => descriptors.close(fd),
  read: (fd, ...where) => waitFor(() => descriptors.readInto(fd, ...partOf(...where))),
  writeFile: (file, data, options) => writeWith('w', file, data, options),
  appendFile: (file, data, options) => writeWith('a', file, data, options),
  stat: (path, options) => statWith(paths.stat, path, options),
  lstat: (path, options) => statWith(paths.lstat, path, options),
  fstat: (fd, options) => new Stats(descriptors.stat(fd), options),
  access: (path, mode) => paths.access(toPath(path), mode ?? constants.F_OK),
  opendir: (path, options) =>
    new Dir(toPath(path), readdir(path, { ...options, withFileTypes: true })),
  rmdir: (path, options) => (options?.recursive ? rm(path, options) : paths.rmdir(toPath(path))),
  unlink: (path) => paths.unlink(toPath(path)),
  rename: (from, to) => paths.rename(toPath(from, 'oldPath'), toPath(to, 'newPath')),
  link: (existing, path) => paths.link(toPath(existing, 'existingPath'), toPath(path, 'newPath')),
  symlink: (target, path) => paths.symlink(toPath(target, 'target'), toPath(path)),
  readlink: (path, options) => encodeName(paths.readlink(toPath(path)), toOptions(options)),
  realpath: (path, options) => encodeName(paths.realpath(toPath(path)), toOptions(options)),
  chmod: (path, mode) => paths.chmod(toPath(path), toMode(mode)),
  utimes: (path, atime, mtime) => paths.utime(toPath(path), toTime(atime), toTime(mtime)),
  lutimes: (path, atime, mtime) => paths.lutime(toPath(path), toTime(atime), toTime(mtime)),
  truncate: (path, size = 0) =>
    withFile(path, 'r+', undefined, (fd) => descriptors.truncate(fd, size)),
  ftruncate: (fd, size = 0) => descriptors.truncate(fd, size),
  cp: (from, to, options) =>
    require('internal/fs_trees').copyTree(toPath(from, 'src'), toPath(to, 'dest'), options),
  glob: (pattern, options) => require('internal/fs_trees').glob(pattern, options),
};
