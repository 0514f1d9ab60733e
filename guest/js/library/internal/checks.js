// Checks of arguments, with Node's errors.

const { codedError, invalidType } = require('internal/errors');

function outOfRange(name, range, value) {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${value}`;
  return codedError(RangeError, 'ERR_OUT_OF_RANGE', message);
}

function checkType(value, name, type) {
  if (typeof value !== type || value === null) throw invalidType(name, `of type ${type}`, value);
  return value;
}

function checkInteger(value, name, low, high) {
  checkType(value, name, 'number');
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value);
  if (value < low || value > high) throw outOfRange(name, `>= ${low} and <= ${high}`, value);
  return value;
}

function unsupported(what, advice) {
  const message = `${what} is not supported in this sandbox${advice ? `; ${advice}` : ''}`;
  return codedError(Error, 'ERR_NOT_SUPPORTED', message);
}

// Gives `owner` functions that say that they are missing, and what to use instead.
function refuse(owner, prefix, names, advice) {
  for (const name of names.split(' ')) {
    owner[name] = function () {
      throw unsupported(`${prefix}.${name}`, advice);
    };
  }
}

module.exports = { outOfRange, checkType, checkInteger, unsupported, refuse };
