// structuredClone. Plain objects and arrays are copied in C, which asks here for the rest.

const { classOf, clonePlain } = native('values');

const clone = (value, copies) => clonePlain(value, copies, cloneOther);

const ERRORS = {
  __proto__: null,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
};

const HIDE_THEIR_STATE = ['URL', 'URLSearchParams'];

function refuse(value) {
  const text =
    typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value);
  return new DOMException(`${text} could not be cloned.`, 'DataCloneError');
}

// The copy, without any of what the object holds.
function emptyCopy(value, kind, copies) {
  switch (kind) {
    case 'Object':
      if (HIDE_THEIR_STATE.includes(value[Symbol.toStringTag]))
        throw new DOMException('Cannot clone object of unsupported type.', 'DataCloneError');
      return value[Symbol.toStringTag] === 'Blob' ? value.slice(0, value.size, value.type) : {};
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

function cloneOther(value, copies) {
  if (typeof value !== 'object') throw refuse(value);
  const kind = classOf(value);
  const copy = emptyCopy(value, kind, copies);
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
