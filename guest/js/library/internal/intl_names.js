// Intl.DisplayNames, in English.

const { unsupported } = require('internal/checks');
const { Options, chooseLocale, publish } = require('internal/intl_locale');

const CODES = {
  region: /^([a-z]{2}|\d{3})$/i,
  language: /^[a-z]{2,3}(-[a-z\d]+)*$/i,
  currency: /^[a-z]{3}$/i,
};

class DisplayNames {
  #options;

  constructor(requested, given) {
    const options = new Options('DisplayNames', given);
    const locale = chooseLocale(requested);
    if (given?.type === undefined) throw new TypeError('invalid_argument');
    if (locale.tag !== 'en' && locale.tag !== 'en-US')
      throw unsupported(`Intl.DisplayNames in ${locale.tag}`);
    options.only('type', ...Object.keys(CODES));
    options.only('style', 'long');
    this.#options = {
      locale: locale.tag,
      style: 'long',
      type: given.type,
      fallback: options.choice('fallback', ['code', 'none'], 'code'),
    };
  }

  of(code) {
    const { type, fallback } = this.#options;
    if (!CODES[type].test(code)) throw new RangeError('invalid_argument');
    if (type !== 'currency' && code.length > 2)
      throw unsupported(`The name of '${code}'`, 'use a code of two letters');
    const key = { region: code, language: code.toLowerCase(), currency: code.toUpperCase() }[type];
    const name = new RegExp(`^${type[0]}${key}=(.*)`, 'm').exec(
      require('internal/locales/names'),
    )?.[1];
    return name ?? (fallback === 'code' ? key : undefined);
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

exports.DisplayNames = publish(DisplayNames);
