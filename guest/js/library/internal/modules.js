// `require` and `import`, for built-in modules and for files. Files are read again in each run.

const { codedError, invalidType } = require('internal/errors');
const { afterRun, oncePerRun } = require('internal/loop');
const { builtinName, loadBuiltin, resolveFile } = require('internal/resolve');
const path = require('path');
const { evaluate, runModule, eraseTypes, forgetImports } = native('modules');
const { cwd } = native('tasks');

const scriptFolder = '/workspace';
const scriptFile = `${scriptFolder}/script`;
const scriptModule = {
  id: '.',
  filename: scriptFile,
  path: scriptFolder,
  exports: {},
  loaded: false,
};

let mainModule = scriptModule;
let mainFile = scriptFile;

const loaded = oncePerRun(() => {
  afterRun(forgetImports);
  return { cache: Object.create(null), namespaces: new Map() };
});

function readSource(file) {
  const text = require('fs')
    .readFileSync(file, 'utf8')
    .replace(/^\uFEFF/, '')
    .replace(/^#!/, '//');
  return /\.[cm]?ts$/.test(file) ? eraseTypes(text, file) : text;
}

// The file as a function, or undefined if only an ES module could be written that way.
function compileCommonJs(file, source) {
  if (/\.m[jt]s$/.test(file)) return undefined;
  try {
    return evaluate(
      `(function (exports, require, module, __filename, __dirname) {${source}\n})`,
      file,
    );
  } catch (error) {
    if (/\.c[jt]s$/.test(file) || !/\b(import|export|await)\b/.test(source)) throw error;
    return undefined;
  }
}

function parseJson(file, source) {
  try {
    return JSON.parse(source);
  } catch (error) {
    throw new SyntaxError(`${file}: ${error.message}`);
  }
}

// The loaded module, or the source of an ES module.
function loadCommonJs(file) {
  const { cache } = loaded();
  if (cache[file]) return cache[file];
  const source = readSource(file);
  const module = { id: file, filename: file, path: path.dirname(file), exports: {}, loaded: false };
  const body = file.endsWith('.json')
    ? () => (module.exports = parseJson(file, source))
    : compileCommonJs(file, source);
  if (!body) return source;
  if (file === mainFile) mainModule = module;
  module.require = createRequire(module.path);
  cache[file] = module;
  try {
    body.call(module.exports, module.exports, module.require, module, file, module.path);
  } catch (error) {
    delete cache[file];
    throw error;
  }
  module.loaded = true;
  return module;
}

// `pending` is a promise while the module awaits something.
function importFile(file) {
  const { namespaces } = loaded();
  if (!namespaces.has(file)) {
    const [holder, pending] = runModule(`export * as namespace from ${JSON.stringify(file)}`);
    const entry = { namespace: holder.namespace, isLive: true };
    entry.pending = pending?.then(() => (entry.pending = undefined));
    namespaces.set(file, entry);
  }
  return namespaces.get(file);
}

function requireFile(file) {
  const module = loadCommonJs(file);
  if (typeof module !== 'string') return module.exports;
  const { namespace, pending } = importFile(file);
  if (!pending) return namespace;
  throw codedError(
    Error,
    'ERR_REQUIRE_ASYNC_MODULE',
    `${file} has a top-level await: use import, not require`,
  );
}

// Without a folder, paths start at the current one.
function createRequire(folder) {
  function resolve(specifier) {
    if (typeof specifier !== 'string') throw invalidType('id', 'of type string', specifier);
    return builtinName(specifier) ? specifier : resolveFile(specifier, folder ?? cwd(), 'require');
  }
  function requireModule(specifier) {
    const builtin = typeof specifier === 'string' && builtinName(specifier);
    return builtin ? loadBuiltin(builtin) : requireFile(resolve(specifier));
  }
  return Object.defineProperties(requireModule, {
    name: { value: 'require' },
    resolve: { value: resolve },
    main: { get: () => mainModule },
    cache: { get: () => loaded().cache },
  });
}

function namespaceOf(exports, hasNames = true) {
  const names = hasNames && Object(exports) === exports ? exports : {};
  return { __proto__: null, ...names, default: exports };
}

// For a script's own imports, which want one name at a time.
function importModule(specifier, exported) {
  const builtin = builtinName(specifier);
  if (!builtin) return importFile(resolveFile(specifier, cwd(), 'import'));
  const exports = loadBuiltin(builtin);
  if (exported === 'default') return { namespace: { default: exports } };
  return { namespace: exported === '*' ? namespaceOf(exports) : exports };
}

// These three answer the engine, through modules.c.
function resolveImport(specifier, importer) {
  loaded();
  const builtin = builtinName(specifier);
  if (builtin) return `node:${builtin}`;
  return resolveFile(specifier, importer[0] === '/' ? path.dirname(importer) : cwd(), 'import');
}

function readImport(name) {
  if (name.startsWith('node:')) return namespaceOf(loadBuiltin(name.slice(5)));
  const module = loadCommonJs(name);
  return typeof module === 'string' ? module : namespaceOf(module.exports, !name.endsWith('.json'));
}

function fillImportMeta(meta, file) {
  const toUrl = (name) =>
    name[0] === '/' ? `file://${encodeURI(name).replace(/[?#]/g, encodeURIComponent)}` : name;
  return Object.assign(meta, {
    dirname: path.dirname(file),
    filename: file,
    main: file === mainFile,
    resolve: (specifier) => toUrl(resolveImport(specifier, file)),
    url: toUrl(file),
  });
}

// For `node FILE`.
function runFile(name) {
  mainFile = resolveFile(path.resolve(name), '/', 'require');
  mainModule = undefined;
  return typeof loadCommonJs(mainFile) === 'string' ? importFile(mainFile).pending : undefined;
}

function checkFile(name) {
  const file = resolveFile(path.resolve(name), '/', 'require');
  const source = readSource(file);
  if (!compileCommonJs(file, source)) evaluate(source, file, true);
}

module.exports = {
  require: createRequire(),
  createRequire,
  importModule,
  resolveImport,
  readImport,
  fillImportMeta,
  runFile,
  checkFile,
  scriptFile,
  scriptFolder,
  scriptModule,
  scriptExports: scriptModule.exports,
  scriptMeta: fillImportMeta(Object.create(null), scriptFile),
};
