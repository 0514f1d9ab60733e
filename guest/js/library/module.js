const modules = require('internal/modules');
const { builtins, builtinName } = require('internal/resolve');

function createRequire(from) {
  const file = `${from}`.startsWith('file:') ? require('url').fileURLToPath(from) : from;
  return modules.createRequire(file.endsWith('/') ? file : require('path').dirname(file));
}

module.exports = {
  createRequire,
  builtinModules: [...builtins],
  isBuiltin: (specifier) => builtinName(specifier) !== undefined,
};
