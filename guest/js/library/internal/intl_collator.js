const { Options, cached, chooseLocale, publish } = require('internal/intl_locale');
const { compare } = native('collation');

// As in natives/collation.c.
const [IGNORE_ACCENTS, IGNORE_CASE, IGNORE_VARIANTS, IGNORE_PUNCTUATION, NUMERIC, UPPER_FIRST] = [
  1, 2, 4, 8, 16, 32,
];
const [SPANISH, SWEDISH, OWN_HAN_ORDER, HANGUL_FIRST] = [64, 128, 256, 512];

const SENSITIVITIES = {
  base: IGNORE_ACCENTS | IGNORE_CASE,
  accent: IGNORE_CASE,
  case: IGNORE_ACCENTS | IGNORE_VARIANTS,
  variant: 0,
};
const LANGUAGES = {
  es: SPANISH,
  sv: SWEDISH,
  ja: OWN_HAN_ORDER,
  zh: OWN_HAN_ORDER,
  ko: OWN_HAN_ORDER | HANGUL_FIRST,
};

function resolve(requested, given) {
  const options = new Options('Collator', given);
  options.only('collation', 'default');
  return {
    locale: chooseLocale(requested).tag,
    usage: options.choice('usage', ['sort', 'search'], 'sort'),
    sensitivity: options.choice('sensitivity', Object.keys(SENSITIVITIES), 'variant'),
    ignorePunctuation: Boolean(given?.ignorePunctuation),
    collation: 'default',
    numeric: Boolean(given?.numeric),
    caseFirst: options.choice('caseFirst', ['upper', 'lower', 'false'], 'false'),
  };
}

function flagsOf({ locale, sensitivity, ignorePunctuation, numeric, caseFirst }) {
  const switches =
    (ignorePunctuation && IGNORE_PUNCTUATION) |
    (numeric && NUMERIC) |
    (caseFirst === 'upper' && UPPER_FIRST);
  return SENSITIVITIES[sensitivity] | (LANGUAGES[locale.slice(0, 2)] ?? 0) | switches;
}

class Collator {
  #options;
  #compare;

  constructor(requested, options) {
    this.#options = resolve(requested, options);
    this.#compare = compare.bind(undefined, flagsOf(this.#options));
  }

  get compare() {
    return this.#compare;
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = {
  Collator: publish(Collator, { callable: true }),
  flagsFor: cached((requested, options) => flagsOf(resolve(requested, options))),
};
