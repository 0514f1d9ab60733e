const { refuse, unsupported } = require('internal/checks');
const {
  Options,
  cached,
  chooseLocale,
  joinParts,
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
  }

  #hourOf(date) {
    const length = this.cycle < 'h2' ? 12 : 24;
    return (
      date.getUTCHours() % length || (this.cycle === 'h12' || this.cycle === 'h24' ? length : 0)
    );
  }

  // `date` shows the local time as UTC.
  #field(letter, argument, date, offset) {
    const { locale, fields } = this;
    const word = (index) => locale.list('names', ';')[parseInt(argument, 36)].split('|')[index];
    const number = (value) => `${value}`.padStart(argument, '0');
    switch (letter) {
      case 'y': {
        const year = date.getUTCFullYear() > 0 ? date.getUTCFullYear() : 1 - date.getUTCFullYear();
        return argument === '2' ? number(year % 100) : `${year}`;
      }
      case 'M':
        return word(date.getUTCMonth());
      case 'd':
        return number(date.getUTCDate());
      case 'W':
        return fields.weekday === 'narrow'
          ? locale.list('narrowWeekdays')[date.getUTCDay()]
          : word(date.getUTCDay());
      case 'P':
        return word(date.getUTCHours() < 12 ? 0 : 1);
      case 'h':
        return number(this.#hourOf(date));
      case 'm':
        return number(date.getUTCMinutes());
      case 's':
        return number(date.getUTCSeconds());
      case 'f':
        return `${date.getUTCMilliseconds()}`.padStart(3, '0').slice(0, argument);
      default:
        return zoneLabel(
          this.zone,
          offset,
          fields.timeZoneName ?? (fields.timeStyle === 'full' ? 'long' : 'short'),
          locale,
        );
    }
  }

  parts(value = Date.now()) {
    const time = new Date(Number(value)).getTime();
    if (Number.isNaN(time)) throw new RangeError('Invalid time value');
    const offset = this.zone.offsetAt(time);
    const date = new Date(time + offset * 1000);
    return this.tokens.map((token) =>
      token[0] === '%'
        ? part(PART_TYPES[token[1]], this.#field(token[1], token[2], date, offset))
        : part('literal', token),
    );
  }

  // V8 puts a plain space for CLDR's narrow one here, but not in the parts.
  text(value) {
    return joinParts(this.parts(value)).replaceAll('\u202f', ' ');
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
