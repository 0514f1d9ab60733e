// Choosing a locale, and reading its facts and a constructor's options. The facts' layout is
// described in build-support/record_locales.js.

const { unsupported } = require('internal/checks');

const TAGS = require('internal/locales/index').split('\n');
const DEFAULT_TAG = 'en-US';

const sources = new Map();
const locales = new Map();

function lookUp(tag, key) {
  if (!sources.has(tag)) sources.set(tag, `\n${require(`internal/locales/${tag}`)}\n`);
  const source = sources.get(tag);
  const line = source.indexOf(`\n${key}=`);
  if (line >= 0) return source.slice(line + key.length + 2, source.indexOf('\n', line + 1));
  return tag === DEFAULT_TAG ? '' : lookUp(lookUp(tag, 'parent'), key);
}

class Locale {
  #dataTag;
  #lists = new Map();

  constructor(tag, dataTag) {
    this.tag = tag;
    this.language = tag.slice(0, 2);
    this.#dataTag = dataTag;
  }

  // A fact's items. One that is missing gives a single empty item.
  list(key, separator = '|') {
    if (!this.#lists.has(key)) this.#lists.set(key, lookUp(this.#dataTag, key).split(separator));
    return this.#lists.get(key);
  }

  needed(key, what, separator) {
    const items = this.list(key, separator);
    if (items[0] === '') throw unsupported(`${what} in ${this.tag}`);
    return items;
  }

  // Locales inherit from English, so a fact that only English has must be asked for this way.
  requireEnglish(what) {
    if (this.language !== 'en') throw unsupported(`${what} in ${this.tag}`);
  }
}

function canonicalTag(tag) {
  if (!/^([a-z]{2,3}|[a-z]{5,8})(-[a-z\d]{1,8})*$/i.test(tag))
    throw new RangeError(`Incorrect locale information provided`);
  const [, head, extensions] = /^(.*?)((?:-.-.*)?)$/.exec(`${tag}`.toLowerCase());
  return (
    head
      .replace(/-[a-z]{2}\b/, (region) => region.toUpperCase())
      .replace(/-[a-z](?=[a-z]{3}\b)/, (start) => start.toUpperCase()) + extensions
  );
}

const canonicalTags = (requested = []) => [
  ...new Set(
    (typeof requested === 'string' ? [requested] : Array.from(requested)).map(canonicalTag),
  ),
];
const dataTagFor = (tag) => TAGS.find((known) => known === tag || known.slice(0, 2) === tag);

function chooseLocale(requested = DEFAULT_TAG) {
  if (locales.has(requested)) return locales.get(requested);
  const tags = canonicalTags(requested).map((tag) =>
    tag === 'default' || tag === 'und' ? DEFAULT_TAG : tag,
  );
  const tag = tags.length ? tags.find(dataTagFor) : DEFAULT_TAG;
  if (!tag)
    throw new RangeError(
      `The locale ${tags.join(', ')} is not supported in this sandbox; there are ${TAGS.join(', ')}`,
    );
  const locale = locales.get(tag) ?? new Locale(tag, dataTagFor(tag));
  locales.set(typeof requested === 'string' ? requested : tag, locale);
  return locale;
}

class Options {
  constructor(service, given = {}) {
    if (given === null) throw new TypeError(`Intl.${service} called with null for its options`);
    this.service = service;
    this.given = given;
  }

  choice(name, choices, fallback) {
    const value = this.given[name];
    if (value === undefined) return fallback;
    if (choices.includes(`${value}`)) return `${value}`;
    throw new RangeError(
      `Value ${value} out of range for Intl.${this.service} options property ${name}`,
    );
  }

  number(name, low, high, fallback) {
    const value = this.given[name];
    if (value === undefined) return fallback;
    if (value >= low && value <= high) return Math.floor(value);
    throw new RangeError(`${name} value is out of range.`);
  }

  // Refuses any value but these.
  only(name, ...supported) {
    const value = this.given[name];
    if (value !== undefined && !supported.includes(value))
      throw unsupported(`Intl.${this.service}'s ${name}: '${value}'`);
  }
}

const supportedLocalesOf = (requested) => canonicalTags(requested).filter(dataTagFor);

// The older constructors can also be called without `new`.
function publish(Class, { callable = false } = {}) {
  const { name, prototype } = Class;
  const Public = callable
    ? function (...values) {
        return Reflect.construct(Class, values, new.target ?? Class);
      }
    : Class;
  if (callable) {
    Public.prototype = prototype;
    prototype.constructor = Object.defineProperty(Public, 'name', { value: name });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, {
    value: `Intl.${name}`,
    configurable: true,
  });
  return Object.defineProperty(Public, 'supportedLocalesOf', { value: supportedLocalesOf });
}

const part = (type, value) => ({ type, value });
const joinParts = (parts) => parts.reduce((text, { value }) => text + value, '');
const withoutUndefined = (object) =>
  Object.fromEntries(Object.entries(object).filter((entry) => entry[1] !== undefined));

// Remembers what `create` gave for plain arguments, since toLocaleString is mostly called in loops.
function cached(create) {
  const made = new Map();
  return (requested, options, zone) => {
    if (typeof requested === 'object' || (options !== undefined && options?.constructor !== Object))
      return create(requested, options);
    let key = `${requested} ${zone}`;
    for (const name in options) key += `\n${name} ${typeof options[name]} ${options[name]}`;
    let value = made.get(key);
    if (value !== undefined) return value;
    if (made.size > 64) made.clear();
    made.set(key, (value = create(requested, options)));
    return value;
  };
}

module.exports = {
  chooseLocale,
  canonicalTags,
  Options,
  publish,
  part,
  joinParts,
  withoutUndefined,
  cached,
};
