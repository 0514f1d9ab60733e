// The top-level variables of a sandbox, in a form that any later version can read. It is JSON, or
// nothing if no script has run:
//
//   {"version": 1, "variables": [[name, "const" | "let" | "global", value]...], "objects": [...]}
//
// A value is null, a boolean, a finite number, a string, ["undefined"], ["number", "NaN" |
// "Infinity" | "-Infinity" | "-0"], ["bigint", digits], or [index] of one of the objects. An object
// is [kind, head, ...values], as KINDS lists them. Nothing nests, so depth is no limit.
//
// js/variables_write.c and js/variables_read.c deal with the text, and with plain objects and arrays.

const { classOf, namedKeys, scriptMembers } = native('values');
const { scope } = native('script');
const writer = native('variables');

const SPECIAL_NUMBERS = ['NaN', 'Infinity', '-Infinity', '-0'];
const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const VIEWS = {
  DataView,
  Uint8ClampedArray,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
};
Object.assign(VIEWS, { Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array });

const DATA_GLOBALS = ['NaN', 'Infinity', '__filename', '__dirname'];
const LANGUAGE =
  /^(Array|BigInt|Boolean|Date|Error|Function|JSON|Map|Math|Number|Object|Promise|RegExp|Set|String)\b/;
// The language's writable members that are not functions of their own name.
const UNNAMED =
  /^(constructor|name|message|length|keys|trimLeft|trimRight|toGMTString|stackTraceLimit)$/;

// What stops a variable from being saved.
class Obstacle extends Error {}

function check(condition) {
  if (!condition) throw new TypeError('not an export of variables');
}

// Runs no getter: there is no run in which it could act.
function ownValue(object, key) {
  const descriptor = Object.getOwnPropertyDescriptor(object, key);
  if (descriptor.get || descriptor.set) throw new Obstacle('a getter');
  return descriptor.value;
}

function listProperties(object, keys = Object.keys(object)) {
  const list = [];
  for (const key of keys) list.push(key, ownValue(object, key));
  return list;
}

function define(object, key, value, enumerable = true) {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

function setProperties(object, list) {
  for (let i = 0; i < list.length; i += 2) {
    check(typeof list[i] === 'string');
    if (list[i] in object) define(object, list[i], list[i + 1]);
    else object[list[i]] = list[i + 1];
  }
}

function member(table, name) {
  check(Object.hasOwn(table, name));
  return table[name];
}

// `head` gives plain JSON, from which `create` makes the object. `values` gives what `fill` gets,
// a part at a time.
const KINDS = {
  // The head says whether it has a prototype. The values are keys and values in turn.
  object: {
    head: (object) => Object.getPrototypeOf(object) !== null,
    create: (hasPrototype) => (hasPrototype ? {} : Object.create(null)),
    values: listProperties,
  },
  array: {
    values: (array) => array,
  },
  // An array with holes or named properties. The head is its length.
  sparse: {
    head: (array) => array.length,
    create: (length) => Object.assign([], { length }),
    values: listProperties,
    fill: setProperties,
  },
  map: {
    create: () => new Map(),
    values: (map) => [...Map.prototype.entries.call(map)].flat(),
    fill: (map, list) => list.forEach((key, i) => i % 2 || map.set(key, list[i + 1])),
  },
  set: {
    create: () => new Set(),
    values: (set) => [...Set.prototype.values.call(set)],
    fill: (set, items) => items.forEach((item) => set.add(item)),
  },
  // Milliseconds, or null if it is invalid.
  date: {
    head: (date) => Date.prototype.getTime.call(date),
    create: (time) => new Date(time ?? NaN),
  },
  regexp: {
    head: ({ source, flags }) => [source, flags],
    create: ([source, flags]) => new RegExp(source, flags),
  },
  boxed: {
    head: (box) => encodePrimitive(box.valueOf()),
    create: (value) => Object(Array.isArray(value) ? decodePrimitive(...value) : value),
  },
  // The class, message and stack; then the other properties.
  error: {
    head: (error) => [
      Object.keys(ERRORS).findLast((name) => error instanceof ERRORS[name]) ?? 'Error',
      `${error.message}`,
      `${error.stack}`,
    ],
    create([name, message, stack]) {
      const error = new (member(ERRORS, name))(message);
      define(error, 'stack', stack, false);
      return error;
    },
    values: (error) =>
      listProperties(
        error,
        Object.getOwnPropertyNames(error).filter((key) => key !== 'message' && key !== 'stack'),
      ),
    fill(error, list) {
      setProperties(error, list);
      if (Object.hasOwn(error, 'cause')) define(error, 'cause', error.cause, false);
    },
  },
  // An ArrayBuffer. The head is its bytes in base 64, of which `create` gets only the size.
  bytes: {
    create: (size) => new ArrayBuffer(size),
  },
  // The class, the offset and the length; its one value is its bytes.
  view: {
    head: (view) => [
      view instanceof Buffer ? 'Buffer' : classOf(view),
      view.byteOffset,
      view.length ?? view.byteLength,
    ],
    values: (view) => [view.buffer],
    create([name, offset, length], bytes) {
      check(bytes instanceof ArrayBuffer);
      return name === 'Buffer'
        ? Buffer.from(bytes, offset, length)
        : new (member(VIEWS, name))(bytes, offset, length);
    },
  },
};

const KIND_BY_CLASS = {
  Map: 'map',
  Set: 'set',
  Date: 'date',
  RegExp: 'regexp',
  Error: 'error',
  ArrayBuffer: 'bytes',
};
for (const name of ['Number', 'String', 'Boolean', 'BigInt']) KIND_BY_CLASS[name] = 'boxed';
for (const name of Object.keys(VIEWS)) KIND_BY_CLASS[name] = 'view';

// A URL or a stream keeps its state where a copy would miss it. The library keeps no source text.
function builtinClassName(object) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null || prototype === Object.prototype) return undefined;
  const Class = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  return (
    typeof Class === 'function' &&
    Function.prototype.toString.call(Class).includes('[native code]') &&
    Class.name
  );
}

function kindOf(object) {
  if (typeof object === 'function') throw new Obstacle('a function');
  const name = classOf(object);
  if (name === 'Array') {
    const isDense =
      namedKeys(object, false).length === 0 && Object.keys(object).length === object.length;
    return isDense ? 'array' : 'sparse';
  }
  const obstacle =
    name === 'Object' ? builtinClassName(object) : !Object.hasOwn(KIND_BY_CLASS, name) && name;
  if (obstacle) throw new Obstacle(`an object of the class ${obstacle}`);
  return KIND_BY_CLASS[name] ?? 'object';
}

// What a copy of the object would lack, if anything.
function blemishOf(object, kind) {
  if (!Object.isExtensible(object)) return 'a frozen or sealed object, whose copy is not';
  const prototype = Object.getPrototypeOf(object);
  const isPlain = prototype === null || prototype === Object.prototype;
  if (!isPlain && !builtinClassName(object))
    return 'an instance of a class, whose copy has no methods';
  if (kind === 'object' && Reflect.ownKeys(object).length > Object.keys(object).length)
    return 'hidden properties, which its copy lacks';
  return undefined;
}

function refuseSymbol(value) {
  if (typeof value === 'symbol') throw new Obstacle('a symbol');
}

function encodePrimitive(value) {
  if (typeof value === 'bigint') return ['bigint', `${value}`];
  if (Object.is(value, -0)) return ['number', '-0'];
  return typeof value === 'number' && !Number.isFinite(value) ? ['number', `${value}`] : value;
}

function decodePrimitive(type, text) {
  if (type === 'undefined') return undefined;
  check(
    typeof text === 'string' &&
      (type === 'bigint' || (type === 'number' && SPECIAL_NUMBERS.includes(text))),
  );
  return type === 'bigint' ? BigInt(text) : Number(text);
}

let blemish; // of the latest variable

// Gives the kind and the head as JSON, and the values.
function describe(object) {
  const kind = kindOf(object);
  blemish ??= blemishOf(object, kind);
  const head = kind === 'bytes' ? object : JSON.stringify(KINDS[kind].head?.(object) ?? null);
  const values = KINDS[kind].values?.(object) ?? [];
  values.forEach(refuseSymbol);
  return [`"${kind}"`, head, values];
}

function listVariables() {
  const variables = Object.keys(globalThis).map((name) => [name, 'global', globalThis]);
  for (const [name, { writable, enumerable }] of Object.entries(
    Object.getOwnPropertyDescriptors(scope()),
  )) {
    // Imports are hidden and constant. What is hidden and writable is a tool.
    if (enumerable) variables.push([name, writable ? 'let' : 'const', scope()]);
    else if (!writable) variables.push([name, 'import']);
  }
  return variables;
}

const isObject = (value) => Object(value) === value;
const plainValue = (object, key) => Object.getOwnPropertyDescriptor(object, key)?.value;

// Each built-in object, prototype and loaded module, with a name for it.
function listBuiltins() {
  const builtins = new Map();
  const add = (name, object) => {
    if (!isObject(object) || builtins.has(object) || object === globalThis) return;
    builtins.set(object, name);
    if (typeof object === 'function') add(`${name}.prototype`, plainValue(object, 'prototype'));
  };
  const replaced = new Set([...Object.keys(globalThis), ...scriptMembers(globalThis)]);
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!replaced.has(name)) add(name, plainValue(globalThis, name));
  }
  for (const [name, module] of Object.entries(native('library').loaded())) {
    if (!name.startsWith('internal/')) add(name, module.exports);
  }
  return builtins;
}

// What a script assigns is enumerable, and what the language provides is not. Elsewhere, and for
// what it replaces, the sign is that the function is its own.
function listChangesToBuiltins() {
  const changes = new Map();
  const isHidden = (name) => !Object.prototype.propertyIsEnumerable.call(globalThis, name);
  const isData = (name) =>
    ['string', 'number', 'boolean'].includes(typeof plainValue(globalThis, name));
  const names = Object.getOwnPropertyNames(globalThis).filter(
    (name) => !DATA_GLOBALS.includes(name),
  );
  for (const name of [...scriptMembers(globalThis), ...names.filter(isData)].filter(isHidden)) {
    changes.set(String(name), 'replaces a built-in');
  }
  for (const [object, name] of listBuiltins()) {
    const note = (keys, text) => keys.forEach((key) => changes.set(`${name}.${String(key)}`, text));
    const isMoved = (key) => plainValue(object, key)?.name !== key;
    note(scriptMembers(object), 'was changed in a built-in');
    if (name === 'console') note(Object.keys(object).filter(isMoved), 'was changed in a built-in');
    if (!LANGUAGE.test(name)) continue;
    const isReplaced = (key) =>
      Object.getOwnPropertyDescriptor(object, key).writable && !UNNAMED.test(key) && isMoved(key);
    note(Object.getOwnPropertyNames(object).filter(isReplaced), 'was changed in a built-in');
    note(Object.keys(object), 'was added to a built-in');
  }
  return changes;
}

// Writes the export, and gives the lines about what it leaves out.
function exportAll() {
  const variables = [];
  let lost = '';
  const report = (name, text) => (lost += `${JSON.stringify(name).slice(1, -1)}: ${text}\n`);
  for (const [name, kind, owner] of listVariables()) {
    try {
      if (kind === 'import') throw new Obstacle('an import');
      const value = ownValue(owner, name);
      refuseSymbol(value);
      blemish = undefined;
      writer.add(value, describe);
      variables.push([JSON.stringify(name), `"${kind}"`, [value]]);
      if (blemish) report(name, `holds ${blemish}`);
    } catch (error) {
      const what = error instanceof Obstacle ? error.message : 'a value that cannot be read';
      report(name, `holds ${what}`);
    }
  }
  for (const [name, change] of listChangesToBuiltins()) report(name, change);
  writer.write(variables);
  return lost;
}

const create = (kind, head, bytes) => member(KINDS, kind).create(head, bytes);
const fill = (kind, object, values) => KINDS[kind].fill?.(object, values);

// `list` has each variable's name, kind and value in turn.
function declare(list) {
  const declarations = [];
  for (let i = 0; i < list.length; i += 3) {
    const [name, kind, value] = list.slice(i, i + 3);
    const owner = member({ const: scope(), let: scope(), global: globalThis }, kind);
    check(
      typeof name === 'string' &&
        Object.getOwnPropertyDescriptor(owner, name)?.configurable !== false,
    );
    const writable = kind !== 'const';
    declarations.push([owner, name, { value, writable, enumerable: true, configurable: true }]);
  }
  for (const declaration of declarations) Object.defineProperty(...declaration);
}

module.exports = { exportAll, create, fill, declare, decodePrimitive };
