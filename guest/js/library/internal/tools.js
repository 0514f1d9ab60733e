// The arguments of a tool call that are more than plain data, and what stands in for the network.

const { describe } = require('internal/errors');

const TOOLS_ADVICE =
  'the sandbox reaches the outside only through its tools; `await listTools()` shows them';

// What JSON would drop or empty without a word.
function isLost(value) {
  if (typeof value === 'number') return !Number.isFinite(value);
  if (typeof value === 'function' || typeof value === 'symbol') return true;
  return [Map, Set, Promise, RegExp, ArrayBuffer].some((Class) => value instanceof Class);
}

function encodeArguments(tool, count, parameters) {
  const wrongShape = (received) =>
    new TypeError(
      `${tool} takes one object of named arguments, as in {name: value}. Received ${received}`,
    );
  if (count > 1) throw wrongShape(`${count} arguments`);
  const json = JSON.stringify(parameters, function (key, value) {
    if (typeof value === 'bigint') return JSON.rawJSON(`${value}`);
    const isBadDate = value === null && this[key] instanceof Date;
    if (!isBadDate && !isLost(value)) return value;
    const what = isBadDate || typeof value === 'number' ? this[key] : describe(value);
    const advice = value instanceof Promise ? '; await it first' : '';
    throw new TypeError(
      `${tool}: ${key ? `"${key}"` : 'the argument'} is ${what}, which JSON cannot hold${advice}`,
    );
  });
  if (json[0] !== '{') throw wrongShape(describe(parameters));
  return json;
}

async function fetch() {
  throw new TypeError(`fetch is not available: ${TOOLS_ADVICE}`);
}

module.exports = { TOOLS_ADVICE, encodeArguments, fetch };
