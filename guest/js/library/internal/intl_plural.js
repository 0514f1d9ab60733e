const { layOutDigits, resolveDigits, toDecimal } = require('internal/intl_decimal');
const { Options, chooseLocale, publish } = require('internal/intl_locale');

// A rule maps each category but "other" to a test of the number and of its fraction's digits.
const isBareOne = (number, fraction) => number === 1 && !fraction;
const isMillions = (number, fraction) => number > 0 && number % 1e6 === 0 && !fraction;
const endsIn = (digit) => (number) => number % 10 === digit && number % 100 !== 10 + digit;

const RULES = {
  cardinal: {
    en: { one: isBareOne },
    de: { one: isBareOne },
    nl: { one: isBareOne },
    sv: { one: isBareOne },
    it: { one: isBareOne, many: isMillions },
    es: { one: (number) => number === 1, many: isMillions },
    fr: { one: (number) => number < 2, many: isMillions },
    pt: { one: (number) => number < 2, many: isMillions },
  },
  ordinal: {
    en: { one: endsIn(1), two: endsIn(2), few: endsIn(3) },
    sv: { one: (number) => endsIn(1)(number) || endsIn(2)(number) },
    it: { many: (number) => [8, 11, 80, 800].includes(number) },
    fr: { one: (number) => number === 1 },
  },
};

function categoryOf({ whole, fraction }, language, type = 'cardinal') {
  const rule = RULES[type][language] ?? {};
  return (
    Object.keys(rule).find((category) =>
      rule[category](Number(`${whole}.${fraction}`), fraction),
    ) ?? 'other'
  );
}

class PluralRules {
  #locale;
  #type;
  #digits;

  constructor(requested, given) {
    const options = new Options('PluralRules', given);
    this.#locale = chooseLocale(requested);
    this.#type = options.choice('type', Object.keys(RULES), 'cardinal');
    this.#digits = resolveDigits(options, 0, 3, false);
  }

  select(number) {
    const value = toDecimal(Number(number));
    return typeof value === 'number'
      ? 'other'
      : categoryOf(layOutDigits(value, this.#digits), this.#locale.language, this.#type);
  }

  resolvedOptions() {
    const pluralCategories = [
      ...Object.keys(RULES[this.#type][this.#locale.language] ?? {}),
      'other',
    ];
    const { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay, ...digits } =
      this.#digits;
    return {
      locale: this.#locale.tag,
      type: this.#type,
      ...digits,
      pluralCategories,
      ...this.#digits,
    };
  }
}

// Of a word's forms, the first is the singular and the last the plural.
const pluralForm = (forms, number, language) =>
  categoryOf(number, language) === 'one' ? forms[0] : forms.at(-1);

module.exports = { PluralRules: publish(PluralRules), pluralForm };
