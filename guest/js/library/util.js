const { colors, paint, stripControls } = require('internal/ansi');
const { checkType } = require('internal/checks');
const { codedError } = require('internal/errors');
const { format, formatWithOptions, inspect } = require('internal/inspect');

function promisify(original) {
  checkType(original, 'original', 'function');
  return (
    original[promisify.custom] ??
    function (...values) {
      return new Promise((resolve, reject) => {
        original.call(this, ...values, (error, result) =>
          error ? reject(error) : resolve(result),
        );
      });
    }
  );
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom');

function callbackify(original) {
  checkType(original, 'original', 'function');
  return function (...values) {
    const callback = checkType(values.pop(), 'last argument', 'function').bind(this);
    const falsy = (reason) =>
      Object.assign(
        codedError(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'),
        { reason },
      );
    original.apply(this, values).then(
      (result) => process.nextTick(callback, null, result),
      (error) => process.nextTick(callback, error || falsy(error)),
    );
  };
}

function deprecate(original, message) {
  let warned = false;
  return function (...values) {
    if (!warned) console.error('DeprecationWarning: %s', message);
    warned = true;
    return new.target ? Reflect.construct(original, values) : original.apply(this, values);
  };
}

function debuglog(section) {
  const enabled = (process.env.NODE_DEBUG ?? '')
    .toLowerCase()
    .split(',')
    .includes(section.toLowerCase());
  const log = (...values) => {
    if (enabled) console.error('%s %d: %s', section.toUpperCase(), process.pid, format(...values));
  };
  return Object.assign(log, { enabled });
}

// Output is never a terminal, so colours appear only if that check is turned off.
function styleText(styles, text, { validateStream = true } = {}) {
  const names = [styles].flat().filter((name) => name !== 'none');
  const unknown = names.find((name) => !colors[name]);
  if (unknown !== undefined)
    throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', `Unknown format ${inspect(unknown)}`);
  checkType(text, 'text', 'string');
  return validateStream ? text : names.reduceRight(paint, text);
}

function parseEnv(text) {
  const values = {};
  const assignment =
    /^[ \t]*(?:export[ \t]+)?([^\s#=]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;
  for (const [, name, double, single, back, bare] of text
    .replaceAll('\r', '')
    .matchAll(assignment)) {
    values[name] = double?.replaceAll('\\n', '\n') ?? single ?? back ?? bare.trim();
  }
  return Object.fromEntries(
    Object.keys(values)
      .sort()
      .map((name) => [name, values[name]]),
  );
}

module.exports = {
  format,
  formatWithOptions,
  inspect,
  promisify,
  callbackify,
  deprecate,
  debuglog,
  styleText,
  parseEnv,
  stripVTControlCharacters: stripControls,
  isArray: Array.isArray,
  toUSVString: (text) => `${text}`.toWellFormed(),
  isDeepStrictEqual: (a, b) => require('internal/deep_equal').isDeepStrictEqual(a, b),
  parseArgs: (config) => require('internal/parse_args').parseArgs(config),
  inherits(Class, Parent) {
    Object.defineProperty(Class, 'super_', { value: Parent, writable: true, configurable: true });
    Object.setPrototypeOf(Class.prototype, Parent.prototype);
  },
  get types() {
    return require('util/types');
  },
  get TextEncoder() {
    return require('internal/text').TextEncoder;
  },
  get TextDecoder() {
    return require('internal/text').TextDecoder;
  },
};
