// The arguments of a tool call that are more than plain data.

const { bytesOf, decode } = require('internal/encodings');
const { describe } = require('internal/errors');
const { classOf, proxyTarget } = native('values');

const TOOLS_ADVICE =
  'the sandbox reaches the outside only through its tools; `await listTools()` shows them';

const BYTES = ['Uint8Array', 'ArrayBuffer', 'SharedArrayBuffer', 'DataView'];
const BOXES = ['Number', 'String', 'Boolean', 'BigInt'];

function adviceFor(value) {
  if (typeof value !== 'object') return '';
  if (typeof value.then === 'function') return '; await it first';
  if (value instanceof Error) return '; pass its message';
  if (value instanceof Map) return '; pass Object.fromEntries() of it';
  if (value instanceof RegExp || value instanceof URLSearchParams) return '; pass String() of it';
  return Symbol.iterator in value ? '; pass Array.from() of it' : '';
}

// Whether all that an object holds is in its own properties, rather than in private fields.
function isRecord(object, keys) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null || prototype === Object.prototype) return true;
  if (object instanceof Error || Symbol.iterator in object) return false;
  return keys.length > 0 || Reflect.ownKeys(prototype).every((key) => key === 'constructor');
}

// As JSON.stringify, except that nothing is dropped without a word. Bytes are marked, so that the
// host can refuse them where a tool wants text.
function toJson(tool, parameters) {
  const path = [];
  const open = new Set();

  function refuse(what, advice = '') {
    const place = path.length > 0 ? `"${path.join('.')}"` : 'the argument';
    throw new TypeError(`${tool}: ${place} is ${what}, which JSON cannot hold${advice}`);
  }

  function member(owner, key) {
    path.push(key);
    const json = write(owner[key]);
    path.pop();
    return json;
  }

  function writeMembers(object, kind) {
    if (kind === 'Array' || ArrayBuffer.isView(object)) {
      const items = Array.from({ length: object.length }, (_, i) => member(object, i) ?? 'null');
      return `[${items.join()}]`;
    }
    const keys = Object.keys(object);
    if (kind !== 'Object' || !isRecord(object, keys)) refuse(describe(object), adviceFor(object));
    const pairs = keys.map((key) => [key, member(object, key)]).filter(([, json]) => json);
    return `{${pairs.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join()}}`;
  }

  function write(value, isConverted = false) {
    if (typeof value === 'bigint') return `${value}`;
    if (typeof value === 'number' && !Number.isFinite(value)) refuse(value);
    if (typeof value === 'function' || typeof value === 'symbol') refuse(describe(value));
    if (typeof value !== 'object' || !value || JSON.isRawJSON(value)) return JSON.stringify(value);
    const kind = classOf(proxyTarget(value));
    if (BYTES.includes(kind)) {
      return `{"$bytes":"${decode(bytesOf(proxyTarget(value)), 'base64')}"}`;
    }
    if (value[Symbol.toStringTag] === 'Blob') return write(require('internal/blob').dataOf(value));
    if (kind === 'Date' && Number.isNaN(value.getTime())) refuse(value);
    if (!isConverted && typeof value.toJSON === 'function') {
      return write(value.toJSON(`${path.at(-1) ?? ''}`), true);
    }
    if (BOXES.includes(kind)) return write(value.valueOf());
    if (open.has(value)) refuse('a circular reference');
    open.add(value);
    const json = writeMembers(value, kind);
    open.delete(value);
    return json;
  }

  return write(parameters);
}

function encodeArguments(tool, count, parameters) {
  const wrongShape = (received) =>
    new TypeError(
      `${tool} takes one object of named arguments, as in {name: value}. Received ${received}`,
    );
  if (count > 1) throw wrongShape(`${count} arguments`);
  const json = toJson(tool, parameters);
  if (json?.[0] !== '{' || json.startsWith('{"$bytes":')) throw wrongShape(describe(parameters));
  return json;
}

module.exports = { TOOLS_ADVICE, encodeArguments };
