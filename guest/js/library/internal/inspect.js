// util.inspect and util.format.

const { colors, paint, displayWidth } = require('internal/ansi');
const { arrange } = require('internal/layout');
const { describe, labelOf, more } = require('internal/shapes');
const { proxyParts, proxyTarget, quote, isPlainKey } = native('values');

const custom = Symbol.for('nodejs.util.inspect.custom');

const defaultOptions = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});

const styles = {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
};

function numberText(number, separate) {
  if (typeof number === 'bigint') return `${numberText(String(number), separate)}n`;
  const text = Object.is(number, -0) && !separate ? '-0' : String(number);
  if (!separate || text.includes('e')) return text;
  const [whole, fraction] = text.split('.');
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, '_');
  return fraction ? `${grouped}.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}` : grouped;
}

class Printer {
  indent = 0;
  ancestors = [];
  cycles = []; // the objects that something within them refers back to
  latestLevel = 0;

  constructor(options) {
    this.options = options;
  }

  style(text, style) {
    return this.options.colors ? paint(text, styles[style]) : text;
  }

  summary(value) {
    return inspect(value, { ...this.options, depth: -1, colors: false, customInspect: false });
  }

  string(text) {
    const { maxStringLength, breakLength, compact } = this.options;
    const extra = text.length - maxStringLength;
    const shown = extra > 0 ? text.slice(0, maxStringLength) : text;
    const rest = extra > 0 ? more(extra, 'character') : '';
    if (compact === true || shown.length <= 16 || shown.length <= breakLength - this.indent - 4) {
      return this.style(quote(shown), 'string') + rest;
    }
    const lines = shown.match(/[^\n]*\n|[^\n]+/g).map((line) => this.style(quote(line), 'string'));
    return lines.join(` +\n${' '.repeat(this.indent + 2)}`) + rest;
  }

  primitive(value) {
    const type = value === null ? 'null' : typeof value;
    if (type === 'string') return this.string(value);
    const isNumeric = type === 'number' || type === 'bigint';
    return this.style(
      isNumeric ? numberText(value, this.options.numericSeparator) : String(value),
      type,
    );
  }

  child(value, level, extraIndent) {
    this.indent += extraIndent;
    const text = this.value(value, level + 1);
    this.indent -= extraIndent;
    return text;
  }

  propertyValue(owner, { value, get, set }, level, extraIndent) {
    if (!get && !set) return this.child(value, level, extraIndent);
    const label = get && set ? 'Getter/Setter' : get ? 'Getter' : 'Setter';
    const { getters } = this.options;
    if (!get || !(getters === true || getters === (set ? 'set' : 'get'))) {
      return this.style(`[${label}]`, 'special');
    }
    try {
      const result = get.call(owner);
      const text = this.child(result, level, 2);
      return typeof result === 'object' && result ? `[${label}] ${text}` : `[${label}: ${text}]`;
    } catch (error) {
      return `[${label}: <Inspection threw (${error?.message})>]`;
    }
  }

  property(owner, key, level, inList) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, key);
    // A key that is not the object's own names a slot, like a buffer's `byteLength`.
    if (!descriptor)
      return `${this.style(`[${key}]`, 'string')}: ${this.child(owner[key], level, 2)}`;
    const tight = this.options.compact === true && !inList;
    const text = this.propertyValue(owner, descriptor, level, tight ? 3 : 2);
    let name = key;
    if (typeof key === 'symbol') name = this.style(String(key), 'symbol');
    else if (key === '__proto__') name = "['__proto__']";
    else if (!isPlainKey(key)) name = this.style(quote(key), 'string');
    if (!descriptor.enumerable) name = `[${name}]`;
    if (tight && displayWidth(text) > this.options.breakLength)
      return `${name}:\n${' '.repeat(this.indent + 3)}${text}`;
    return `${name}: ${text}`;
  }

  // What the object's own inspection method gives, or undefined.
  customText(value, target, level) {
    const method = target[custom];
    if (typeof method !== 'function' || method === inspect) return undefined;
    if (target.constructor?.prototype === target) return undefined;
    const depth = this.options.depth - level;
    const stylize = (text, style) => this.style(text, style);
    const result = method.call(value, depth, { ...this.options, depth, stylize }, inspect);
    if (result === value) return undefined;
    if (typeof result === 'object') return this.value(result, level);
    return `${result}`.replaceAll('\n', `\n${' '.repeat(this.indent)}`);
  }

  value(value, level) {
    if (value === null || (typeof value !== 'object' && typeof value !== 'function')) {
      return this.primitive(value);
    }
    const parts = this.options.showProxy && proxyParts(value);
    if (parts) return this.proxy(parts, level);
    const target = proxyTarget(value);
    const text = this.options.customInspect ? this.customText(value, target, level) : undefined;
    if (text !== undefined) return text;
    if (!this.ancestors.includes(target)) return this.object(target, level);
    if (!this.cycles.includes(target)) this.cycles.push(target);
    return this.style(`[Circular *${this.cycles.indexOf(target) + 1}]`, 'special');
  }

  proxy(parts, level) {
    if (level > this.options.depth) return this.style('Proxy [Array]', 'special');
    const entries = parts.map((part) => this.child(part, level, 2));
    const shape = { base: '', open: 'Proxy [', close: ']' };
    return arrange(shape, entries, this.indent, this.latestLevel - level, this.options);
  }

  object(object, level) {
    const { options } = this;
    const shape = describe(object, this, level);
    if (!shape.items && shape.keys.length === 0) {
      return shape.base ? this.style(shape.base, shape.style) : shape.open + shape.close;
    }
    if (level > options.depth) {
      const label = labelOf(shape, shape.kind).trimEnd();
      return this.style(shape.name === null ? label : `[${label}]`, 'special');
    }

    this.ancestors.push(object);
    this.latestLevel = level;
    let entries = shape.items ? shape.items() : [];
    const properties = shape.keys.map((key) => this.property(object, key, level, shape.list));
    this.ancestors.pop();

    const order = options.sorted === true ? undefined : options.sorted;
    if (options.sorted && shape.list) properties.sort(order);
    entries = entries.length ? entries.concat(properties) : properties;
    if (options.sorted && !shape.list) entries.sort(order);

    if (this.cycles.includes(object)) {
      const mark = this.style(`<ref *${this.cycles.indexOf(object) + 1}>`, 'special');
      if (options.compact === true) shape.open = `${mark} ${shape.open}`;
      else shape.base = shape.base ? `${mark} ${shape.base}` : mark;
    }
    return arrange(shape, entries, this.indent, this.latestLevel - level, options);
  }
}

function inspect(value, given, depth, useColors) {
  const options = {
    ...defaultOptions,
    ...(typeof given === 'boolean' ? { showHidden: given } : given),
  };
  if (depth !== undefined) options.depth = depth;
  if (useColors !== undefined) options.colors = useColors;
  options.depth ??= Infinity;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Printer(options).value(value, 0);
}

Object.assign(inspect, { custom, colors, styles });
Object.defineProperty(inspect, 'defaultOptions', {
  get() {
    native('console').noteInspectOptions();
    return defaultOptions;
  },
  set: (options) => Object.assign(inspect.defaultOptions, options),
});

const BUILT_IN =
  /^(Object|\w*Array|\w*Error|Date|RegExp|Function|Number|String|Boolean|Symbol|BigInt)$/;

// Whether a script gave the object its way of becoming a string.
function hasOwnConversion(value) {
  for (let object = proxyTarget(value); object; object = Object.getPrototypeOf(object)) {
    const converts = (key) => Object.hasOwn(object, key) && typeof object[key] === 'function';
    if (!converts('toString') && !converts(Symbol.toPrimitive)) continue;
    const Class = Object.getOwnPropertyDescriptor(object, 'constructor')?.value;
    return !(typeof Class === 'function' && BUILT_IN.test(Class.name));
  }
  return false;
}

function toJson(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError && /circular/i.test(error.message)) return '[Circular]';
    throw error;
  }
}

function convert(letter, value, options) {
  const type = typeof value;
  const number = (read) =>
    numberText(type === 'symbol' ? NaN : read(value), options?.numericSeparator);
  switch (letter) {
    case 's':
      if (type === 'number' || type === 'bigint')
        return numberText(value, options?.numericSeparator);
      if (type !== 'object' || value === null || hasOwnConversion(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case 'd':
      return number(type === 'bigint' ? BigInt : Number);
    case 'i':
      return number(type === 'bigint' ? BigInt : parseInt);
    case 'f':
      return number(parseFloat);
    case 'j':
      return toJson(value);
    case 'o':
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case 'O':
      return inspect(value, options);
    default:
      return '';
  }
}

function formatWithOptions(options, ...values) {
  const parts = [];
  let next = 0;
  if (values.length > 1 && typeof values[0] === 'string' && values[0].includes('%')) {
    next = 1;
    parts.push(
      values[0].replace(/%([sdifjoOc%])/g, (whole, letter) => {
        if (letter === '%') return '%';
        return next < values.length ? convert(letter, values[next++], options) : whole;
      }),
    );
  }
  for (; next < values.length; next++) {
    const value = values[next];
    parts.push(typeof value === 'string' ? value : inspect(value, options));
  }
  return parts.join(' ');
}

const format = (...values) => formatWithOptions(undefined, ...values);

module.exports = { inspect, format, formatWithOptions };
