// Finding the file that a module specifier means.

const { codedError } = require('internal/errors');
const path = require('path');
const { modeOf, realpath } = native('paths');

const S_IFREG = 0o100000;
const EXTENSIONS = ['.js', '.json', '.ts', '.mjs', '.cjs', '.mts', '.cts'];
const NETWORK = /^(axios|node-fetch|undici|got|ws)(\/|$)/;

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

// The target in a package's "exports" that the conditions choose.
function chooseTarget(target, condition) {
  if (typeof target !== 'object' || target === null) return target ?? undefined;
  for (const [key, choice] of Object.entries(target)) {
    const applies = Array.isArray(target) || ['node', 'default', condition].includes(key);
    const chosen = applies ? chooseTarget(choice, condition) : undefined;
    if (chosen) return chosen;
  }
  return undefined;
}

function readManifest(folder) {
  const file = `${folder}/package.json`;
  return isFile(file) ? JSON.parse(require('fs').readFileSync(file, 'utf8')) : {};
}

function asFileOrFolder(base) {
  const file = asFile(base);
  if (file) return file;
  const main = path.resolve(base, readManifest(base).main ?? 'index');
  return asFile(main) ?? asFile(`${main}/index`);
}

function inPackages(specifier, folder, condition) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  for (; ; folder = path.dirname(folder)) {
    const root = path.join(folder, 'node_modules', name);
    const { exports } = readManifest(root);
    const target =
      exports && chooseTarget(exports[`.${rest}`] ?? (rest ? null : exports), condition);
    const file = asFileOrFolder(target ? path.join(root, target) : root + rest);
    if (file || folder === '/') return file;
  }
}

function notFound(specifier, isPath, condition) {
  let message = `Cannot find module '${specifier}'`;
  if (!isPath) {
    const { TOOLS_ADVICE } = require('internal/tools');
    const names = [...builtins].filter((name) => !name.includes('/')).join(', ');
    message += NETWORK.test(specifier)
      ? `: there is no network but fetch(), and ${TOOLS_ADVICE}`
      : `: no packages are installed, and ${TOOLS_ADVICE}. The built-in modules are ${names}`;
  }
  return codedError(
    Error,
    condition === 'import' ? 'ERR_MODULE_NOT_FOUND' : 'MODULE_NOT_FOUND',
    message,
  );
}

// `condition` is "require" or "import".
function resolveFile(specifier, folder, condition) {
  if (specifier.startsWith('file:')) specifier = require('url').fileURLToPath(specifier);
  const isPath = /^(\.{0,2}\/|\.{1,2}$)/.test(specifier);
  const file = isPath
    ? asFileOrFolder(path.resolve(folder, specifier))
    : inPackages(specifier, folder, condition);
  if (!file) throw notFound(specifier, isPath, condition);
  return realpath(file);
}

module.exports = { builtins, builtinName, loadBuiltin, resolveFile };
