// structuredClone.

const { classOf } = native('values');

const ERRORS = {
  __proto__: null,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
};

function refuse(value) {
  const text =
    typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value);
  return new DOMException(`${text} could not be cloned.`, 'DataCloneError');
}

// The copy, without any of what the object holds.
function emptyCopy(value, kind, copies) {
  switch (kind) {
    case 'Object':
      return {};
    case 'Array':
      return Array(value.length);
    case 'Map':
      return new Map();
    case 'Set':
      return new Set();
    case 'Date':
      return new Date(value.getTime());
    case 'RegExp':
      return new RegExp(value.source, value.flags);
    case 'Error':
      return new (ERRORS[value.name] ?? Error)(value.message);
    case 'ArrayBuffer':
      return value.slice(0);
    case 'SharedArrayBuffer':
      return value;
    case 'DataView':
      return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
    case 'Number':
    case 'String':
    case 'Boolean':
    case 'BigInt':
      return Object(value.valueOf());
    default:
      if (!ArrayBuffer.isView(value)) throw refuse(value);
      return new globalThis[kind](clone(value.buffer, copies), value.byteOffset, value.length);
  }
}

function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') throw refuse(value);
  if (typeof value !== 'object' || value === null) return value;
  let copy = copies.get(value);
  if (copy) return copy;
  const kind = classOf(value);
  copy = emptyCopy(value, kind, copies);
  copies.set(value, copy);

  const hidden = { writable: true, configurable: true };
  if (kind === 'Object' || kind === 'Array') {
    for (const key of Object.keys(value)) {
      const item = clone(value[key], copies);
      if (key === '__proto__')
        Object.defineProperty(copy, key, { ...hidden, enumerable: true, value: item });
      else copy[key] = item;
    }
  } else if (kind === 'Map') {
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  } else if (kind === 'Set') {
    for (const item of value) copy.add(clone(item, copies));
  } else if (kind === 'Error') {
    copy.stack = value.stack;
    if (Object.hasOwn(value, 'cause'))
      Object.defineProperty(copy, 'cause', { ...hidden, value: clone(value.cause, copies) });
  }
  return copy;
}

exports.structuredClone = function structuredClone(value, options) {
  const copy = clone(value, new Map());
  for (const buffer of options?.transfer ?? []) buffer.transfer(0);
  return copy;
};
