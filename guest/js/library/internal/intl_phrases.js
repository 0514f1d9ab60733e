// Intl.RelativeTimeFormat and Intl.ListFormat.

const { Options, chooseLocale, joinParts, part, publish } = require('internal/intl_locale');

const STYLES = ['long', 'short', 'narrow'];

class RelativeTimeFormat {
  #locale;
  #style;
  #numeric;
  #numbers;
  #plurals;

  constructor(requested, given) {
    const options = new Options('RelativeTimeFormat', given);
    options.only('numberingSystem', 'latn');
    this.#locale = chooseLocale(requested);
    this.#style = options.choice('style', STYLES, 'long');
    this.#numeric = options.choice('numeric', ['always', 'auto'], 'always');
    if (this.#style !== 'long') this.#locale.requireEnglish(`style: '${this.#style}'`);
    this.#numbers = new (require('internal/intl_number').NumberFormat)(requested);
    this.#plurals = new (require('internal/intl_plural').PluralRules)(requested);
  }

  formatToParts(amount, unitName) {
    const value = Number(amount);
    const unit = `${unitName}`.replace(/s$/, '');
    const [past, future, phrases] = this.#locale.list(`relative ${this.#style} ${unit}`, ';');
    if (!Number.isFinite(value))
      throw new RangeError(
        'Value need to be finite number for Intl.RelativeTimeFormat.prototype.format()',
      );
    if (!past)
      throw new RangeError(
        `Invalid unit argument for Intl.RelativeTimeFormat.prototype.format() '${unitName}'`,
      );
    const phrase = this.#numeric === 'auto' && phrases.split('|')[value + 2];
    if (phrase) return [part('literal', phrase)];
    const forms = (value < 0 || Object.is(value, -0) ? past : future).split('|');
    const [before, after] = forms.at(this.#plurals.select(value) === 'one' ? 0 : -1).split('#');
    const number = this.#numbers.formatToParts(Math.abs(value)).map((each) => ({ ...each, unit }));
    return [part('literal', before), ...number, part('literal', after)].filter(
      (each) => each.value,
    );
  }

  format(amount, unit) {
    return joinParts(this.formatToParts(amount, unit));
  }

  resolvedOptions() {
    return {
      locale: this.#locale.tag,
      style: this.#style,
      numeric: this.#numeric,
      numberingSystem: 'latn',
    };
  }
}

// Spanish changes "y" and "o" before a word that starts with the same sound.
function spanishSeparator(separator, next) {
  if (separator === ' y ' && /^(i|hi(?![ae]))/i.test(next)) return ' e ';
  return separator === ' o ' && /^(h?o|8|11($| ))/i.test(next) ? ' u ' : separator;
}

class ListFormat {
  #locale;
  #type;
  #style;

  constructor(requested, given) {
    const options = new Options('ListFormat', given);
    this.#locale = chooseLocale(requested);
    this.#type = options.choice('type', ['conjunction', 'disjunction', 'unit'], 'conjunction');
    this.#style = options.choice('style', STYLES, 'long');
  }

  formatToParts(list = []) {
    const [pair, first, middle, last] = this.#locale.list(`${this.#type} ${this.#style}`);
    return [...list].flatMap((item, i, { length }) => {
      if (typeof item !== 'string')
        throw new TypeError(`Iterable yielded ${item} which is not a string`);
      let separator = i === 1 ? first : middle;
      if (i === length - 1) separator = length === 2 ? pair : last;
      if (this.#locale.language === 'es') separator = spanishSeparator(separator, item);
      return i && separator
        ? [part('literal', separator), part('element', item)]
        : [part('element', item)];
    });
  }

  format(list) {
    return joinParts(this.formatToParts(list));
  }

  resolvedOptions() {
    return { locale: this.#locale.tag, type: this.#type, style: this.#style };
  }
}

module.exports = {
  RelativeTimeFormat: publish(RelativeTimeFormat),
  ListFormat: publish(ListFormat),
};
