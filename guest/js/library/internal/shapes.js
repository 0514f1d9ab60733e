// What each kind of object looks like when inspected. A shape has a `base` before the brackets,
// the brackets, the `keys` to show, and optionally `items`, which prints what comes before those.

const { classOf, namedKeys, promiseState, remainingItems } = native('values');

const { getPrototypeOf, getOwnPropertyDescriptor, hasOwn } = Object;
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const more = (count, noun) => `... ${plural(count, `more ${noun}`)}`;

function isInstance(value, Class) {
  try {
    return value instanceof Class;
  } catch {
    return false;
  }
}

// Null for an object without a prototype.
function constructorName(value, printer, level) {
  for (let object = value; object !== null; object = getPrototypeOf(object)) {
    const Class = getOwnPropertyDescriptor(object, 'constructor')?.value;
    if (typeof Class === 'function' && Class.name !== '' && isInstance(value, Class)) {
      return String(Class.name);
    }
  }
  const prototype = getPrototypeOf(value);
  if (prototype === null) return null;
  if (level > printer.options.depth) return `${classOf(value)} <Complex prototype>`;
  const inherited = constructorName(prototype, printer, level + 1);
  return `${classOf(value)} <${inherited ?? printer.summary(prototype)}>`;
}

function labelOf({ name, tag }, fallback, size = '') {
  const text = name === null ? `[${fallback}${size}: null prototype] ` : `${name}${size} `;
  return tag && tag !== (name ?? fallback) ? `${text}[${tag}] ` : text;
}

function arrayItems(array, printer, level) {
  const limit = printer.options.maxArrayLength;
  const entries = [];
  let indexes;
  let cursor = 0;
  let i = 0;
  while (i < array.length && entries.length < limit) {
    const descriptor = getOwnPropertyDescriptor(array, i);
    if (descriptor) {
      entries.push(printer.propertyValue(array, descriptor, level, 2));
      i++;
      continue;
    }
    indexes ??= Object.getOwnPropertyNames(array).map(Number).filter(Number.isInteger);
    while (indexes[cursor] < i) cursor++;
    const next = Math.min(indexes[cursor] ?? array.length, array.length);
    entries.push(printer.style(`<${plural(next - i, 'empty item')}>`, 'undefined'));
    i = next;
  }
  if (i < array.length) entries.push(more(array.length - i, 'item'));
  return entries;
}

function limitedItems(iterable, size, printer, print) {
  const entries = [];
  for (const item of iterable) {
    if (entries.length >= printer.options.maxArrayLength) break;
    entries.push(print(item));
  }
  if (entries.length < size) entries.push(more(size - entries.length, 'item'));
  return entries;
}

function describeArray(shape, array, printer, level) {
  const plain = shape.name === 'Array' && !shape.tag;
  shape.open = plain ? '[' : `${labelOf(shape, 'Array', `(${array.length})`)}[`;
  shape.close = ']';
  shape.list = array;
  if (array.length) shape.items = () => arrayItems(array, printer, level);
}

function describeTypedArray(shape, array, printer) {
  shape.open = `${labelOf(shape, shape.kind, `(${array.length})`)}[`;
  shape.close = ']';
  shape.list = array;
  if (!array.length) return;
  shape.items = () => limitedItems(array, array.length, printer, (item) => printer.primitive(item));
}

function describeCollection(shape, collection, printer, level) {
  const { prototype } = shape.kind === 'Map' ? Map : Set;
  const size = Reflect.get(prototype, 'size', collection);
  shape.open = `${labelOf(shape, shape.kind, `(${size})`)}{`;
  if (!size) return;
  const show = (item) => printer.child(item, level, 2);
  const print = shape.kind === 'Map' ? ([key, item]) => `${show(key)} => ${show(item)}` : show;
  shape.items = () =>
    limitedItems(prototype[Symbol.iterator].call(collection), size, printer, print);
}

function describeIterator(shape, iterator, printer, level) {
  const { items, arePairs } = remainingItems(iterator);
  shape.open = `[${arePairs ? shape.kind.replace('Iterator', 'Entries') : shape.kind}] {`;
  const print = (item) => printer.child(item, arePairs ? level - 1 : level, 2);
  shape.items = () => limitedItems(items, items.length, printer, print);
}

function describeFunction(shape, callable) {
  const { name, tag, kind } = shape;
  const source = Function.prototype.toString.call(callable);
  if (/^class(\s|\{|\/)/.test(source) && source.endsWith('}')) {
    const parent = name === null ? '[null prototype]' : getPrototypeOf(callable).name;
    const own = (hasOwn(callable, 'name') && callable.name) || '(anonymous)';
    shape.base = `[class ${own}${tag ? ` [${tag}]` : ''}${parent ? ` extends ${parent}` : ''}]`;
    return;
  }
  const type = kind.endsWith('Function') ? kind : 'Function';
  const orphan = name === null ? ' (null prototype)' : '';
  shape.base = `[${type}${orphan}${callable.name === '' ? ' (anonymous)' : `: ${String(callable.name)}`}]`;
  if (name !== null && name !== type) shape.base += ` ${name}`;
  if (tag) shape.base += ` [${tag}]`;
}

// Puts the class's name in a heading that only says "Error", as a subclass's does by default.
function nameTheClass(text, shape, errorName) {
  const className = labelOf(shape, 'Error').trimEnd();
  const heading = /^\w*Error(?=$|[:\n])/.exec(text)?.[0];
  if (heading !== errorName || heading === className) return text;
  const replacement = className.includes(heading) ? className : `${className} [${heading}]`;
  return replacement + text.slice(heading.length);
}

function describeError(shape, error, printer) {
  const heading = Error.prototype.toString.call(error);
  const { stack } = error;
  let text = typeof stack === 'string' && stack ? stack.trimEnd() : heading;
  // A subclass sets its name after the stack is captured.
  const frames = text.indexOf('\n    at ');
  if (frames >= 0 && /^Error\b/.test(text) && !/^Error\b/.test(heading))
    text = heading + text.slice(frames);
  if (!printer.options.showHidden) {
    const isShown = (key) =>
      ['name', 'message', 'stack'].includes(key) && text.includes(error[key]);
    shape.keys = shape.keys.filter((key) => !isShown(key));
  }
  for (const key of ['cause', 'errors']) {
    if (hasOwn(error, key) && !shape.keys.includes(key)) shape.keys.push(key);
  }
  text = nameTheClass(text, shape, error.name ?? 'Error');
  if (!text.includes('\n    at ')) text = `[${text}]`;
  shape.base = text.replaceAll('\n', `\n${' '.repeat(printer.indent)}`);
}

function describeByText(shape, text, style) {
  const label = labelOf(shape, shape.kind);
  shape.base = label === `${shape.kind} ` ? text : label + text;
  shape.style = style;
}

function describeBoxed(shape, box, printer) {
  const { kind, name, tag } = shape;
  const value = globalThis[kind].prototype.valueOf.call(box);
  if (kind === 'String') shape.keys = shape.keys.slice(value.length);
  const subclass = name === kind ? '' : ` (${name ?? 'null prototype'})`;
  shape.base = `[${kind}${subclass}: ${printer.summary(value)}]${tag ? ` [${tag}]` : ''}`;
  shape.style = typeof value;
}

function hexBytes(bytes, limit) {
  const shown = Array.from(bytes.subarray(0, limit), (byte) => byte.toString(16).padStart(2, '0'));
  if (bytes.length > limit) shown.push(more(bytes.length - limit, 'byte'));
  return shown.join(' ');
}

function describeContents(shape, items, hiddenKeys = []) {
  shape.open = `${labelOf(shape, shape.kind)}{`;
  shape.items = items;
  shape.keys = hiddenKeys.concat(shape.keys);
}

function describePromise(shape, promise, printer, level) {
  describeContents(shape, () => {
    const [state, result] = promiseState(promise);
    if (state === 'pending') return [printer.style('<pending>', 'special')];
    const text = printer.child(result, level, 2);
    return [state === 'rejected' ? `${printer.style('<rejected>', 'special')} ${text}` : text];
  });
}

function describeArrayBuffer(shape, buffer, printer) {
  const contents = () => hexBytes(new Uint8Array(buffer), printer.options.maxArrayLength);
  const label = printer.style(buffer.detached ? '(detached)' : '[Uint8Contents]', 'special');
  const items = () => [buffer.detached ? label : `${label}: <${contents()}>`];
  describeContents(shape, items, ['byteLength']);
}

function describeWeakCollection(shape, collection, printer) {
  describeContents(shape, () => [printer.style('<items unknown>', 'special')]);
}

const describers = {
  __proto__: null,
  Array: describeArray,
  Map: describeCollection,
  Set: describeCollection,
  'Map Iterator': describeIterator,
  'Set Iterator': describeIterator,
  Error: describeError,
  Promise: describePromise,
  Number: describeBoxed,
  String: describeBoxed,
  Boolean: describeBoxed,
  Symbol: describeBoxed,
  BigInt: describeBoxed,
  ArrayBuffer: describeArrayBuffer,
  SharedArrayBuffer: describeArrayBuffer,
  WeakMap: describeWeakCollection,
  WeakSet: describeWeakCollection,
  DataView: (shape) => describeContents(shape, undefined, ['byteLength', 'byteOffset', 'buffer']),
  RegExp: (shape, regexp) => describeByText(shape, String(new RegExp(regexp)), 'regexp'),
  Date(shape, date) {
    const time = Date.prototype.getTime.call(date);
    describeByText(
      shape,
      Number.isNaN(time) ? 'Invalid Date' : new Date(time).toISOString(),
      'date',
    );
  },
  Arguments(shape) {
    shape.open = '[Arguments] {';
  },
};

function ownKeys(value, isList, showHidden) {
  if (isList) return namedKeys(value, showHidden);
  if (showHidden) return Reflect.ownKeys(value);
  const keys = Object.keys(value);
  for (const symbol of Object.getOwnPropertySymbols(value)) {
    if (isEnumerable(value, symbol)) keys.push(symbol);
  }
  return keys;
}

function describe(value, printer, level) {
  const kind = classOf(value);
  const prototype = getPrototypeOf(value);
  const name = prototype === Object.prototype ? 'Object' : constructorName(value, printer, level);
  let tag = value[Symbol.toStringTag];
  if (typeof tag !== 'string' || name?.includes(tag) || isEnumerable(value, Symbol.toStringTag))
    tag = '';
  const isList = kind.endsWith('Array');
  const keys = ownKeys(value, isList, printer.options.showHidden);
  const shape = { kind, name, tag, keys, base: '', open: '{', close: '}', items: undefined };

  if (typeof value === 'function') {
    describeFunction(shape, value);
    shape.style = 'special';
  } else if (describers[kind]) {
    describers[kind](shape, value, printer, level);
  } else if (isList) {
    describeTypedArray(shape, value, printer);
  } else if (name !== 'Object' && value instanceof Error) {
    describeError(shape, value, printer);
  } else if (name !== 'Object' || tag) {
    shape.open = `${labelOf(shape, tag === 'Module' ? tag : 'Object')}{`;
  }
  return shape;
}

module.exports = { describe, labelOf, hexBytes, more };
