// The operations of `fs` that walk folders: cp and glob.

const { codedError } = require('internal/errors');
const { toPath } = require('internal/files');
const fs = require('internal/fs_sync');
const { Dirent } = require('internal/stats');
const path = require('path');
const { matchesGlob } = native('paths');

const IF_PRESENT = { throwIfNoEntry: false };

function copyEntry(from, to, options) {
  const wanted = options.filter ? options.filter(from, to) : true;
  if (wanted instanceof Promise)
    throw codedError(TypeError, 'ERR_NOT_SUPPORTED', 'The filter of cp must be synchronous here');
  if (!wanted) return;
  const stats = options.dereference ? fs.stat(from) : fs.lstat(from);
  const existing = fs.lstat(to, IF_PRESENT);
  if (stats.isDirectory()) {
    if (!options.recursive)
      throw codedError(
        Error,
        'ERR_FS_EISDIR',
        `Recursive option is required to copy a directory: ${from}`,
      );
    fs.mkdir(to, { recursive: true });
    for (const name of fs.readdir(from))
      copyEntry(path.join(from, name), path.join(to, name), options);
    if (!existing) fs.chmod(to, stats.mode);
    return;
  }
  if (existing && options.force === false) {
    if (options.errorOnExist) throw codedError(Error, 'ERR_FS_CP_EEXIST', `${to} already exists`);
    return;
  }
  if (existing) fs.unlink(to);
  fs.mkdir(path.dirname(to), { recursive: true });
  if (stats.isSymbolicLink()) {
    const target = fs.readlink(from);
    fs.symlink(options.verbatimSymlinks ? target : path.resolve(path.dirname(from), target), to);
    return;
  }
  fs.copyFile(from, to);
  if (options.preserveTimestamps) fs.utimes(to, stats.atime, stats.mtime);
}

function copyTree(from, to, options = {}) {
  const isSame = fs.stat(to, IF_PRESENT)?.ino === (fs.stat(from, IF_PRESENT)?.ino ?? -1);
  if (isSame || `${path.resolve(to)}/`.startsWith(`${path.resolve(from)}/`)) {
    throw codedError(Error, 'ERR_FS_CP_EINVAL', `Cannot copy ${from} onto or into itself: ${to}`);
  }
  copyEntry(from, to, options);
}

function expandBraces(pattern) {
  const braces = /\{([^{}]*,[^{}]*)\}/.exec(pattern);
  if (!braces) return [pattern];
  const [before, after] = [
    pattern.slice(0, braces.index),
    pattern.slice(braces.index + braces[0].length),
  ];
  return braces[1].split(',').flatMap((choice) => expandBraces(before + choice + after));
}

function glob(patterns, { cwd = '.', exclude = [], withFileTypes } = {}) {
  const base = toPath(cwd, 'options.cwd');
  const full = (name) => path.resolve(base, name);
  const entryFor = (name) =>
    new Dirent(path.basename(name), path.dirname(full(name)), fs.lstat(full(name)).mode);
  const excluded = new Set(
    Array.isArray(exclude) && exclude.length > 0 ? glob(exclude, { cwd }) : [],
  );
  const isExcluded = (name) =>
    Array.isArray(exclude) ? excluded.has(name) : exclude(withFileTypes ? entryFor(name) : name);
  const found = new Set();

  function visit(name, parts) {
    if (!fs.lstat(full(name), IF_PRESENT) || (name && isExcluded(name))) return;
    if (parts.length === 0) return void found.add(name || '.');
    if (!fs.stat(full(name), IF_PRESENT)?.isDirectory()) return;
    const [part, ...rest] = parts;
    if (!/[*?[(\\]/.test(part))
      return visit(part === '' || part === '.' ? name : path.join(name, part), rest);
    if (part === '**') visit(name, rest);
    for (const entry of fs.readdir(full(name), { withFileTypes: true })) {
      if (!matchesGlob(part, entry.name)) continue;
      if (part === '**' && entry.isDirectory()) visit(path.join(name, entry.name), parts);
      else if (part !== '**' || rest.length === 0) visit(path.join(name, entry.name), rest);
    }
  }

  for (const pattern of [patterns].flat().flatMap(expandBraces))
    visit(pattern[0] === '/' ? '/' : '', pattern.split('/'));
  return withFileTypes ? [...found].map(entryFor) : [...found];
}

module.exports = { copyTree, glob };
