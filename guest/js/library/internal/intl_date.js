const { refuse, unsupported } = require('internal/checks');
const {
  Options,
  cached,
  chooseLocale,
  part,
  publish,
  withoutUndefined,
} = require('internal/intl_locale');
const { chooseZone, zoneLabel } = require('internal/intl_zone');

const DIGITS = ['numeric', '2-digit'];
const WIDTHS = ['long', 'short', 'narrow'];
const STYLES = ['full', 'long', 'medium', 'short'];
const DATE_FIELDS = { weekday: WIDTHS, year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS };
const TIME_FIELDS = { hour: DIGITS, minute: DIGITS, second: DIGITS };
const ZONE_STYLES = ['short', 'long', 'shortOffset', 'longOffset'];
const PART_TYPES = {
  y: 'year',
  M: 'month',
  d: 'day',
  W: 'weekday',
  h: 'hour',
  m: 'minute',
  s: 'second',
  f: 'fractionalSecond',
  P: 'dayPeriod',
  z: 'timeZoneName',
};

// The row for these choices, in a table that has one for each combination. A choice is a value and
// the values that it may have, in the table's order.
const rowOf = (...choices) =>
  choices.reduce((row, [value, values]) => row * values.length + values.indexOf(value), 0);
const optional = (value, values) => [value, [undefined, ...values]];

function patternIn(locale, table, row) {
  return locale.list('patterns')[parseInt(locale.list(table)[0].slice(row * 2, row * 2 + 2), 36)];
}

function readFields(options, needs, defaults) {
  const read = (fields) =>
    Object.fromEntries(
      Object.keys(fields).map((name) => [name, options.choice(name, fields[name])]),
    );
  const date = read(DATE_FIELDS);
  const time = {
    ...read(TIME_FIELDS),
    fractionalSecondDigits: options.number('fractionalSecondDigits', 1, 3),
  };
  const { dateStyle, timeStyle } = read({ dateStyle: STYLES, timeStyle: STYLES });
  options.only('timeZoneName', ...ZONE_STYLES);
  const { timeZoneName } = options.given;
  const firstSet = (fields) => Object.keys(fields).find((name) => fields[name]);

  if (dateStyle || timeStyle) {
    const clash = firstSet({ ...date, ...time, timeZoneName });
    if (clash)
      throw new TypeError(
        `Can't set option ${clash} when ${dateStyle ? 'dateStyle' : 'timeStyle'} is used`,
      );
    if (needs === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
    if (needs === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
    return { dateStyle, timeStyle };
  }
  if (time.fractionalSecondDigits && !time.second)
    throw unsupported('fractionalSecondDigits without second');
  if (!(needs !== 'time' && firstSet(date)) && !(needs !== 'date' && firstSet(time))) {
    if (defaults !== 'time') date.year = date.month = date.day = 'numeric';
    if (defaults !== 'date') time.hour = time.minute = time.second = 'numeric';
  }
  return { ...date, ...time, timeZoneName };
}

function choosePattern(locale, fields, isTwelveHour) {
  const { dateStyle, timeStyle, weekday, year, month, day, hour, minute, second } = fields;
  const cycle = [isTwelveHour, [true, false]];
  const dateRow = dateStyle
    ? STYLES.indexOf(dateStyle)
    : rowOf(
        optional(weekday?.replace('narrow', 'short'), ['short', 'long']),
        [Boolean(year), [false, true]],
        optional(month, DATE_FIELDS.month),
        optional(day, DIGITS),
      );
  const timeRow = timeStyle
    ? rowOf(cycle, [timeStyle, STYLES])
    : rowOf(
        cycle,
        [Boolean(fields.timeZoneName), [false, true]],
        ...[hour, minute, second].map((value) => optional(value, DIGITS)),
      );
  let date = patternIn(locale, dateStyle ? 'dateStyles' : 'dates', dateRow);
  let time = patternIn(locale, timeStyle ? 'timeStyles' : 'times', timeRow);
  if (year === '2-digit') date = date.replace('%y4', '%y2');
  if (fields.fractionalSecondDigits)
    time = time.replace(/%s./, `$&${locale.list('symbols')[0]}%f${fields.fractionalSecondDigits}`);
  if (!date || !time) return date || time;
  return patternIn(locale, dateStyle ? 'styleGlues' : 'glues', dateRow)
    .replace('%D0', date)
    .replace('%T0', time);
}

class Formatter {
  // `needs` is "date", "time" or "any": without such a field, those of `defaults` are added.
  constructor(requested, given, needs, defaults) {
    const locale = (this.locale = chooseLocale(requested));
    const options = new Options('DateTimeFormat', given);
    options.only('calendar', 'gregory');
    options.only('numberingSystem', 'latn');
    options.only('era');
    options.only('dayPeriod');
    this.zone = chooseZone(
      given?.timeZone === undefined ? process.env.TZ || 'UTC' : given.timeZone,
    );
    this.fields = readFields(options, needs, defaults);

    const [usualCycle, twelveHourCycle] = locale.list('cycles');
    this.cycle = options.choice('hourCycle', ['h11', 'h12', 'h23', 'h24'], usualCycle);
    if (given?.hour12 !== undefined) this.cycle = given.hour12 ? twelveHourCycle : 'h23';
    this.pattern = choosePattern(locale, this.fields, this.cycle < 'h2');
    this.tokens = this.pattern.split(/(%..)/).filter(Boolean);
    this.writers = this.tokens.map((token) =>
      token[0] === '%' ? this.#writer(token[1], token[2]) : () => token,
    );
  }

  #hourOf(date) {
    const length = this.cycle < 'h2' ? 12 : 24;
    return (
      date.getUTCHours() % length || (this.cycle === 'h12' || this.cycle === 'h24' ? length : 0)
    );
  }

  // A function of a date that shows the local time as UTC, and of the zone's offset.
  #writer(letter, argument) {
    const { locale, fields } = this;
    const words = 'MWP'.includes(letter) && locale.list('names', ';')[parseInt(argument, 36)];
    let names = words && words.split('|');
    const number = (value) => `${value}`.padStart(argument, '0');
    switch (letter) {
      case 'y':
        return (date) => {
          const year = date.getUTCFullYear();
          const ofEra = year > 0 ? year : 1 - year;
          return argument === '2' ? number(ofEra % 100) : `${ofEra}`;
        };
      case 'M':
        return (date) => names[date.getUTCMonth()];
      case 'd':
        return (date) => number(date.getUTCDate());
      case 'W':
        if (fields.weekday === 'narrow') names = locale.list('narrowWeekdays');
        return (date) => names[date.getUTCDay()];
      case 'P':
        return (date) => names[date.getUTCHours() < 12 ? 0 : 1];
      case 'h':
        return (date) => number(this.#hourOf(date));
      case 'm':
        return (date) => number(date.getUTCMinutes());
      case 's':
        return (date) => number(date.getUTCSeconds());
      case 'f':
        return (date) => `${date.getUTCMilliseconds()}`.padStart(3, '0').slice(0, argument);
      default: {
        const style = fields.timeZoneName ?? (fields.timeStyle === 'full' ? 'long' : 'short');
        const labels = {};
        return (date, offset) => (labels[offset] ??= zoneLabel(this.zone, offset, style, locale));
      }
    }
  }

  #write(value = Date.now()) {
    const date = new Date(Number(value));
    const time = date.getTime();
    if (Number.isNaN(time)) throw new RangeError('Invalid time value');
    const offset = this.zone.offsetAt(time);
    if (offset !== 0) date.setTime(time + offset * 1000);
    return this.writers.map((write) => write(date, offset));
  }

  parts(value) {
    const typeOf = (token) => (token[0] === '%' ? PART_TYPES[token[1]] : 'literal');
    return this.#write(value).map((text, i) => part(typeOf(this.tokens[i]), text));
  }

  // V8 puts a plain space for CLDR's narrow one here, but not in the parts.
  text(value) {
    return this.#write(value).join('').replaceAll('\u202f', ' ');
  }

  resolvedOptions() {
    const fields = withoutUndefined(this.fields);
    for (const [, letter, width] of this.pattern.matchAll(/%([dhms])(.)/g)) {
      if (fields[PART_TYPES[letter]]) fields[PART_TYPES[letter]] = DIGITS[width - 1];
    }
    const clock = this.pattern.includes('%h') && {
      hourCycle: this.cycle,
      hour12: this.cycle < 'h2',
    };
    return {
      locale: this.locale.tag,
      calendar: 'gregory',
      numberingSystem: 'latn',
      timeZone: this.zone.name,
      ...clock,
      ...fields,
    };
  }
}

class DateTimeFormat {
  #formatter;
  #format = (value) => this.#formatter.text(value);

  constructor(requested, options) {
    this.#formatter = new Formatter(requested, options, 'any', 'date');
  }

  get format() {
    return this.#format;
  }

  formatToParts(value) {
    return this.#formatter.parts(value);
  }

  resolvedOptions() {
    return this.#formatter.resolvedOptions();
  }
}
refuse(
  DateTimeFormat.prototype,
  'Intl.DateTimeFormat',
  'formatRange formatRangeToParts',
  'format each end',
);

function dateMethod(needs, defaults) {
  const formatterFor = cached(
    (requested, options) => new Formatter(requested, options, needs, defaults),
  );
  return function (requested, options) {
    const time = Date.prototype.getTime.call(this);
    if (Number.isNaN(time)) return 'Invalid Date';
    return formatterFor(requested, options, process.env.TZ).text(time);
  };
}

module.exports = {
  DateTimeFormat: publish(DateTimeFormat, { callable: true }),
  toLocaleString: dateMethod('any', 'all'),
  toLocaleDateString: dateMethod('date', 'date'),
  toLocaleTimeString: dateMethod('time', 'time'),
};
