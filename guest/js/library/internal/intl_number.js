const { refuse } = require('internal/checks');
const {
  layOutDigits,
  resolveDigits,
  scaled,
  toDecimal,
  usualDigits,
} = require('internal/intl_decimal');
const { Options, cached, chooseLocale, joinParts, part, publish } = require('internal/intl_locale');

const NO_BREAK_SPACE = '\xa0';
const SMALLEST_COMPACT = 3;
const LARGEST_COMPACT = 14;
const MARK_TYPES = { '¤': 'currency', '-': 'minusSign', '+': 'plusSign', '%': 'percentSign' };
const USUAL = {
  notation: 'standard',
  minimumIntegerDigits: 1,
  roundingMode: 'halfExpand',
  trailingZeroDisplay: 'auto',
};

function resolveStyle(options) {
  const style = options.choice('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal');
  const { currency, unit } = options.given;
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency))
    throw new RangeError(`Invalid currency code : ${currency}`);
  if (style === 'currency') {
    if (currency === undefined)
      throw new TypeError('Currency code is required with currency style.');
    return {
      style,
      currency: `${currency}`.toUpperCase(),
      currencyDisplay: options.choice(
        'currencyDisplay',
        ['symbol', 'narrowSymbol', 'code', 'name'],
        'symbol',
      ),
      currencySign: options.choice('currencySign', ['standard', 'accounting'], 'standard'),
    };
  }
  if (style !== 'unit') return { style };
  if (unit === undefined) throw new TypeError('Unit is required with unit style.');
  return {
    style,
    unit,
    unitDisplay: options.choice('unitDisplay', ['short', 'narrow', 'long'], 'short'),
  };
}

function fractionDefaults({ style, currency }, notation, locale) {
  if (style === 'percent') return [0, 0];
  if (style !== 'currency' || notation !== 'standard') return [0, 3];
  const digits =
    [0, 3, 4].find((count) => locale.list(`digits${count}`, ' ').includes(currency)) ?? 2;
  return [digits, digits];
}

function resolveGrouping(options, notation) {
  const value = options.given.useGrouping;
  if (value === undefined || value === 'true' || value === 'false')
    return notation === 'compact' ? 'min2' : 'auto';
  return value === true
    ? 'always'
    : Boolean(value) && options.choice('useGrouping', ['min2', 'auto', 'always']);
}

function resolve(locale, given) {
  const options = new Options('NumberFormat', given);
  options.only('numberingSystem', 'latn');
  const style = resolveStyle(options);
  const notation = options.choice(
    'notation',
    ['standard', 'scientific', 'engineering', 'compact'],
    'standard',
  );
  const digits = resolveDigits(
    options,
    ...fractionDefaults(style, notation, locale),
    notation === 'compact',
  );
  const { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay, ...counts } =
    digits;
  return {
    locale: locale.tag,
    numberingSystem: 'latn',
    ...style,
    ...counts,
    useGrouping: resolveGrouping(options, notation),
    notation,
    ...(notation === 'compact' && {
      compactDisplay: options.choice('compactDisplay', ['short', 'long'], 'short'),
    }),
    signDisplay: options.choice(
      'signDisplay',
      ['auto', 'never', 'always', 'exceptZero', 'negative'],
      'auto',
    ),
    ...digits,
  };
}

// Puts `parts` in place of the template's #. Its words become parts of the given type.
function wrapInWords(template, parts, type) {
  const words = (text) =>
    /^(\s*)(.*?)(\s*)$/
      .exec(text)
      .slice(1)
      .map((piece, i) => part(i === 1 ? type : 'literal', piece));
  const [before, after] = template.split('#');
  return (
    after === undefined ? words(before) : [...words(before), ...parts, ...words(after)]
  ).filter(({ value }) => value);
}

class Formatter {
  #affixes = {};

  constructor(requested, given) {
    const locale = (this.locale = chooseLocale(requested));
    const options = (this.options = resolve(locale, given));
    const { style, currency, currencyDisplay, unit, unitDisplay, useGrouping } = options;
    [this.decimalMark, this.groupMark, this.minus, this.exponentMark] = locale.list('symbols');
    const [leastGrouped, groupSize] = locale.list('grouping').map(Number);
    this.groupSize = groupSize;
    this.groupsFrom = 3 + ({ always: 1, auto: leastGrouped, min2: 2 }[useGrouping] ?? Infinity);

    let templates = style === 'percent' ? locale.list('percent') : ['#', '-#'];
    if (style === 'unit') {
      if (unitDisplay !== 'short') locale.requireEnglish(`unitDisplay: '${unitDisplay}'`);
      this.words = locale.needed(`${unitDisplay} ${unit}`, `The unit '${unit}'`);
    } else if (currencyDisplay === 'name') {
      this.words = locale.needed(`name ${currency}`, `The name of ${currency}`);
    } else if (style === 'currency') {
      const symbols = currencyDisplay === 'code' ? [] : locale.list(currency);
      this.symbol = symbols.at(currencyDisplay === 'symbol' ? 0 : -1) || currency;
      templates = locale.list(options.currencySign);
      if (/\P{S}$/u.test(this.symbol))
        templates = templates.map((text) => text.replace('¤#', `¤${NO_BREAK_SPACE}#`));
    }
    const plus = (templates[1].includes('-') ? templates[1] : `-${templates[0]}`).replace('-', '+');
    this.templates = { '': templates[0], '-': templates[1], '+': plus };
    this.isUsual =
      !this.words &&
      style !== 'percent' &&
      options.maximumSignificantDigits === undefined &&
      Object.keys(USUAL).every((name) => options[name] === USUAL[name]);
  }

  #compactForms(magnitude) {
    if (magnitude < SMALLEST_COMPACT) return ['0', '#'];
    const table = this.locale.list(`compact ${this.options.compactDisplay}`, ';');
    return table[Math.min(magnitude, LARGEST_COMPACT) - SMALLEST_COMPACT].split('|');
  }

  // The power of ten that is taken out of a number of this magnitude.
  #powerFor(magnitude) {
    switch (this.options.notation) {
      case 'scientific':
        return magnitude;
      case 'engineering':
        return Math.floor(magnitude / 3) * 3;
      case 'compact':
        return Number(this.#compactForms(magnitude)[0]);
      default:
        return 0;
    }
  }

  #round(value) {
    const at = (power) =>
      Object.assign(layOutDigits(scaled(value, -power), this.options), { power });
    const number = at(this.#powerFor(value.point - 1));
    const carried = number.digits && number.point + number.power > value.point;
    return carried ? at(this.#powerFor(value.point)) : number;
  }

  #grouped(whole, mark) {
    let text = '';
    let end = whole.length;
    for (let size = 3; whole.length >= this.groupsFrom && end > size; size = this.groupSize) {
      text = `${mark}${whole.slice(end - size, end)}${text}`;
      end -= size;
    }
    return whole.slice(0, end) + text;
  }

  #digitParts({ whole, fraction }) {
    const parts = [];
    for (const digits of this.#grouped(whole, ',').split(',')) {
      if (parts.length > 0) parts.push(part('group', this.groupMark));
      parts.push(part('integer', digits));
    }
    if (fraction) parts.push(part('decimal', this.decimalMark), part('fraction', fraction));
    return parts;
  }

  #numberParts(number) {
    const { notation } = this.options;
    const { power, point, digits } = number;
    const parts = this.#digitParts(number);
    if (notation === 'standard') return parts;
    if (notation === 'compact') {
      const forms = this.#compactForms(point + power - 1).slice(1);
      const isBelowTwo = point === 1 && digits[0] === '1';
      return wrapInWords(
        forms[isBelowTwo ? Number(digits !== '1') : 2] ?? forms.at(-1),
        parts,
        'compact',
      );
    }
    parts.push(part('exponentSeparator', this.exponentMark));
    if (power < 0) parts.push(part('exponentMinusSign', this.minus));
    return [...parts, part('exponentInteger', `${Math.abs(power)}`)];
  }

  #signOf(negative, isZero) {
    const display = this.options.signDisplay;
    if (display === 'never' || (isZero && (display === 'exceptZero' || display === 'negative')))
      return '';
    if (negative) return '-';
    return display === 'always' || display === 'exceptZero' ? '+' : '';
  }

  #withSign(sign, body) {
    const parts = [];
    for (const mark of this.templates[sign]) {
      const text = mark === '¤' ? this.symbol : mark === '-' ? this.minus : mark;
      if (mark === '#') parts.push(...body);
      else parts.push(part(MARK_TYPES[mark] ?? 'literal', text));
    }
    return parts;
  }

  text(value) {
    const digits = this.isUsual && typeof value === 'number' && usualDigits(value, this.options);
    if (!digits) return joinParts(this.parts(value));
    const { whole, fraction } = digits;
    const sign = this.#signOf(value < 0 || 1 / value < 0, whole === '0' && !+fraction);
    this.#affixes[sign] ??= joinParts(this.#withSign(sign, [part('integer', '#')])).split('#');
    const affixes = this.#affixes[sign];
    const number = this.#grouped(whole, this.groupMark);
    return `${affixes[0]}${number}${fraction && this.decimalMark}${fraction}${affixes[1]}`;
  }

  parts(input) {
    const { style } = this.options;
    const value = toDecimal(input);
    const number =
      typeof value === 'number'
        ? undefined
        : this.#round(scaled(value, style === 'percent' ? 2 : 0));
    const body = number
      ? this.#numberParts(number)
      : [Number.isNaN(value) ? part('nan', 'NaN') : part('infinity', '∞')];
    const sign = number
      ? this.#signOf(number.negative, !number.digits)
      : this.#signOf(value < 0, Number.isNaN(value));
    const parts = this.#withSign(sign, body);
    if (!this.words) return parts;
    const isPlain = number?.power === 0;
    const template = isPlain
      ? require('internal/intl_plural').pluralForm(this.words, number, this.locale.language)
      : this.words.at(-1);
    return wrapInWords(template, parts, style);
  }
}

class NumberFormat {
  #formatter;
  #format = (value) => this.#formatter.text(value);

  constructor(requested, options) {
    this.#formatter = new Formatter(requested, options);
  }

  get format() {
    return this.#format;
  }

  formatToParts(value) {
    return this.#formatter.parts(value);
  }

  resolvedOptions() {
    return { ...this.#formatter.options };
  }
}
refuse(
  NumberFormat.prototype,
  'Intl.NumberFormat',
  'formatRange formatRangeToParts',
  'format each end',
);

const formatterFor = cached((requested, options) => new Formatter(requested, options));

const numberMethod = (valueOf) =>
  function (requested, options) {
    const value = valueOf.call(this);
    return formatterFor(requested, options).text(value);
  };

module.exports = {
  NumberFormat: publish(NumberFormat, { callable: true }),
  numberToLocaleString: numberMethod(Number.prototype.valueOf),
  bigIntToLocaleString: numberMethod(BigInt.prototype.valueOf),
};
