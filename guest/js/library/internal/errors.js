// Errors with Node's codes, and the two that tools raise.

function codedError(Class, code, message) {
  const error = new Class(message);
  error.code = code;
  return error;
}

function describe(value) {
  if (value === undefined || value === null) return `${value}`;
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') return `an instance of ${value.constructor?.name ?? 'Object'}`;
  const shown = typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${require('internal/inspect').inspect(shown)})`;
}

// `expected` follows "must be": "of type string".
function invalidType(name, expected, value) {
  const subject = name.includes(' ')
    ? name
    : `"${name}" ${name.includes('.') ? 'property' : 'argument'}`;
  const message = `The ${subject} must be ${expected}. Received ${describe(value)}`;
  return codedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

// Where Node's words are not the C library's.
const NODE_WORDING = {
  EEXIST: 'file already exists',
  EISDIR: 'illegal operation on a directory',
  ELOOP: 'too many symbolic links encountered',
  ENAMETOOLONG: 'name too long',
  EBUSY: 'resource busy or locked',
  ESPIPE: 'invalid seek',
  EIO: 'i/o error',
};

function systemError(code, number, text, syscall, path, dest) {
  let message = `${code}: ${NODE_WORDING[code] ?? text.toLowerCase()}, ${syscall}`;
  if (path !== undefined) message += ` '${path}'`;
  if (dest !== undefined) message += ` -> '${dest}'`;
  const error = Object.assign(new Error(message), { errno: -number, code, syscall });
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  return error;
}

function abortError(signal) {
  const error = new Error('The operation was aborted', { cause: signal.reason });
  return Object.assign(error, { code: 'ABORT_ERR', name: 'AbortError' });
}

class CapabilityError extends Error {}
class ToolError extends Error {}
for (const Class of [CapabilityError, ToolError]) {
  Object.defineProperty(Class.prototype, 'name', {
    value: Class.name,
    writable: true,
    configurable: true,
  });
}

module.exports = {
  codedError,
  invalidType,
  describe,
  systemError,
  abortError,
  CapabilityError,
  ToolError,
};
