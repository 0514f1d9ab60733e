// The global Intl, each of whose classes is loaded when it is first read, and the built-in methods
// that take a locale and need no class.

const { refuse, unsupported } = require('internal/checks');
const { canonicalTags } = require('internal/intl_locale');

const MODULES = {
  Collator: 'collator',
  DateTimeFormat: 'date',
  DisplayNames: 'names',
  ListFormat: 'phrases',
  NumberFormat: 'number',
  PluralRules: 'plural',
  RelativeTimeFormat: 'phrases',
  Segmenter: 'segmenter',
};

const Intl = {
  getCanonicalLocales: canonicalTags,
  supportedValuesOf(key) {
    if (key !== 'timeZone') throw unsupported(`Intl.supportedValuesOf('${key}')`);
    return native('zones')
      .names()
      .filter((name) => /^(A\w+|Europe|Indian|Pacific)\//.test(name))
      .sort();
  },
};
Object.defineProperty(Intl, Symbol.toStringTag, { value: 'Intl' });
refuse(Intl, 'Intl', 'DurationFormat Locale');
for (const [name, module] of Object.entries(MODULES)) {
  Object.defineProperty(Intl, name, {
    configurable: true,
    get: () => require(`internal/intl_${module}`)[name],
  });
}

// Only these languages change case in a way of their own.
const casing = (method) =>
  function (requested) {
    const [tag] = canonicalTags(requested);
    if (/^(tr|az|lt|el)\b/.test(tag))
      throw new RangeError(`The locale ${tag} is not supported in this sandbox`);
    return method.call(this);
  };

function joinLocal(list, length, requested, options) {
  const texts = Array.from({ length }, (_, index) => {
    const item = list[index];
    return item === undefined || item === null ? '' : `${item.toLocaleString(requested, options)}`;
  });
  return texts.join();
}

module.exports = {
  Intl,
  toLocaleLowerCase: casing(String.prototype.toLowerCase),
  toLocaleUpperCase: casing(String.prototype.toUpperCase),
  listToLocaleString(requested, options) {
    return joinLocal(this, this.length, requested, options);
  },
  typedToLocaleString(requested, options) {
    // This refuses what is not a typed array, or has lost its buffer.
    Uint8Array.prototype.at.call(this);
    return joinLocal(this, Reflect.get(Uint8Array.prototype, 'length', this), requested, options);
  },
};
