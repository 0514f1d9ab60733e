// Finding the file that a module specifier means.

const { codedError } = require('internal/errors');
const path = require('path');
const { modeOf, realpath } = native('paths');

const S_IFREG = 0o100000;
const EXTENSIONS = ['.js', '.json', '.ts', '.mjs', '.cjs', '.mts', '.cts'];
const CONDITIONS = ['node', 'module-sync', 'default'];

const builtins = new Set(native('library').names());

const isFile = (file) => modeOf(file) === S_IFREG;

// The name of a built-in module without "node:", or undefined.
function builtinName(specifier) {
  const name = specifier.startsWith('node:') ? specifier.slice(5) : specifier;
  if (builtins.has(name)) return name;
  return !/^[./]/.test(name) && require('internal/absent').has(name) ? name : undefined;
}

const loadBuiltin = (name) =>
  builtins.has(name) ? require(name) : require('internal/absent').load(name);

function asFile(base) {
  // TypeScript's imports name the .js file that it would emit.
  const candidates = [
    base,
    ...EXTENSIONS.map((extension) => base + extension),
    base.replace(/js$/, 'ts'),
  ];
  return candidates.find(isFile);
}

// The target in a package's "exports" or "imports" that the conditions choose. Null forbids it.
function chooseTarget(target, condition) {
  if (typeof target !== 'object' || target === null) return target;
  for (const [key, choice] of Object.entries(target)) {
    const applies = Array.isArray(target) || [...CONDITIONS, condition].includes(key);
    const chosen = applies ? chooseTarget(choice, condition) : undefined;
    if (chosen !== undefined) return chosen;
  }
  return undefined;
}

// Of the keys with a star, the one with most before it wins.
function lookUp(map, subpath, condition) {
  if (Object.hasOwn(map, subpath)) return chooseTarget(map[subpath], condition);
  const patterns = Object.keys(map).filter((key) => key.includes('*'));
  patterns.sort((a, b) => b.indexOf('*') - a.indexOf('*') || b.length - a.length);
  for (const key of patterns) {
    const [start, end] = key.split('*');
    if (!subpath.startsWith(start) || !subpath.endsWith(end) || subpath.length < key.length)
      continue;
    const part = subpath.slice(start.length, subpath.length - end.length);
    return chooseTarget(map[key], condition)?.split('*').join(part);
  }
  return undefined;
}

function readManifest(folder) {
  const file = `${folder}/package.json`;
  return isFile(file) ? JSON.parse(require('fs').readFileSync(file, 'utf8').trim()) : {};
}

function asFileOrFolder(base) {
  const file = asFile(base);
  if (file) return file;
  const main = path.resolve(base, readManifest(base).main ?? 'index');
  return asFile(main) ?? asFile(`${main}/index`);
}

function exportedFile(root, exports, subpath, condition) {
  const hasSubpaths = Object.keys(exports)[0]?.[0] === '.';
  const target = lookUp(hasSubpaths ? exports : { '.': exports }, subpath, condition);
  if (target) return asFile(path.join(root, target));
  const message = `Package subpath '${subpath}' is not defined by "exports" in ${root}/package.json`;
  throw codedError(Error, 'ERR_PACKAGE_PATH_NOT_EXPORTED', message);
}

// The nearest folder that has a package.json.
function scopeOf(folder) {
  while (folder !== '/' && !isFile(`${folder}/package.json`)) folder = path.dirname(folder);
  return folder;
}

// For "#name", which a package's "imports" defines.
function importedFile(specifier, folder, condition) {
  const root = scopeOf(folder);
  const target = lookUp(readManifest(root).imports ?? {}, specifier, condition);
  if (!target) return undefined;
  return target[0] === '.' ? asFile(path.join(root, target)) : inPackages(target, root, condition);
}

function inPackages(specifier, start, condition) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  for (let folder = start; ; folder = path.dirname(folder)) {
    const root = path.join(folder, 'node_modules', name);
    const { exports } = readManifest(root);
    const file = exports
      ? exportedFile(root, exports, `.${rest}`, condition)
      : asFileOrFolder(root + rest);
    if (file) return file;
    if (folder === '/') break;
  }
  // A package may import itself by its name.
  const root = scopeOf(start);
  const own = readManifest(root);
  return own.name === name && own.exports && exportedFile(root, own.exports, `.${rest}`, condition);
}

function notFound(specifier, isPath, condition) {
  const advice = isPath ? '' : `: ${require('internal/absent').adviceForPackage(specifier)}`;
  return codedError(
    Error,
    condition === 'import' ? 'ERR_MODULE_NOT_FOUND' : 'MODULE_NOT_FOUND',
    `Cannot find module '${specifier}'${advice}`,
  );
}

// `condition` is "require" or "import".
function resolveFile(specifier, folder, condition) {
  if (specifier.startsWith('file:')) specifier = require('url').fileURLToPath(specifier);
  const isPath = /^(\.{0,2}\/|\.{1,2}$)/.test(specifier);
  const file = isPath
    ? asFileOrFolder(path.resolve(folder, specifier))
    : (specifier[0] === '#' ? importedFile : inPackages)(specifier, folder, condition);
  if (!file) throw notFound(specifier, isPath, condition);
  return realpath(file);
}

module.exports = { builtins, builtinName, loadBuiltin, resolveFile };
