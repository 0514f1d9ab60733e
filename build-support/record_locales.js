// Records the Unicode CLDR's facts for the locales that Intl supports, by asking Node 24, and writes
// them to guest/js/library/internal/locales/. The build does not run this. Run it to add a locale:
//
//   node build-support/record_locales.js
//
// A locale is lines of KEY=VALUE, and holds only what differs from its parent. "|" separates the
// items of a value, and "#" stands for the number. "world" is no locale: it holds what most of its
// children have in place of en-US's facts.

const fs = require('node:fs');
const path = require('node:path');

const PARENTS = {
  'en-US': null,
  'en-GB': 'world',
  'en-CA': 'world',
  'en-AU': 'en-GB',
  'en-IN': 'en-GB',
  'de-DE': 'world',
  'fr-FR': 'world',
  'es-ES': 'world',
  'es-MX': 'es-ES',
  'it-IT': 'world',
  'pt-BR': 'world',
  'nl-NL': 'world',
  'sv-SE': 'world',
  'ja-JP': 'world',
  'zh-CN': 'world',
  'ko-KR': 'world',
};
const NAMED_CURRENCIES = 'USD EUR GBP JPY CNY INR CAD AUD CHF BRL MXN SEK KRW'.split(' ');
const RATES = [
  'kilometer-per-hour',
  'mile-per-hour',
  'meter-per-second',
  'megabyte-per-second',
  'megabit-per-second',
];
const WIDTHS = ['long', 'short', 'narrow'];
const FOLDER = path.join(__dirname, '../guest/js/library/internal/locales');

const range = (count) => [...Array(count).keys()];
const isEnglish = (tag) => tag.startsWith('en');
const partOf = (parts, type) => parts.find((part) => part.type === type)?.value;
const combinations = (first, ...rest) =>
  first ? first.flatMap((item) => combinations(...rest).map((tail) => [item, ...tail])) : [[]];
// Drops the last items while they repeat the one before.
const forms = (items) =>
  items.length > 1 && items.at(-1) === items.at(-2) ? forms(items.slice(0, -1)) : items.join('|');

function indexIn(list, item) {
  if (!list.includes(item)) list.push(item);
  return list.indexOf(item);
}

function numberTemplate(parts, marks = {}) {
  const slots = { integer: '#', group: '', decimal: '', fraction: '', minusSign: '-', ...marks };
  return parts
    .map(({ type, value }) => slots[type] ?? value)
    .join('')
    .replace(/#+/, '#');
}

function recordNumbers(tag, facts) {
  const parts = (options, value) => new Intl.NumberFormat(tag, options).formatToParts(value);
  const signed = (options) =>
    [2, -2].map((value) => numberTemplate(parts(options, value), { currency: '¤' })).join('|');
  const sample = parts({}, -1234567.5);
  const exponent = partOf(parts({ notation: 'scientific' }, 1), 'exponentSeparator');
  facts.symbols = [
    ...['decimal', 'group', 'minusSign'].map((type) => partOf(sample, type)),
    exponent,
  ].join('|');
  facts.grouping = `${partOf(parts({}, 1234), 'group') ? 1 : 2}|${sample[3].value.length}`;
  facts.percent = signed({ style: 'percent' });
  for (const currencySign of ['standard', 'accounting']) {
    facts[currencySign] = signed({
      style: 'currency',
      currency: 'GBP',
      currencyDisplay: 'narrowSymbol',
      currencySign,
    });
  }
  for (const currency of Intl.supportedValuesOf('currency')) {
    const symbol = (currencyDisplay) =>
      partOf(parts({ style: 'currency', currency, currencyDisplay }, 1), 'currency');
    const symbols = forms([symbol('symbol'), symbol('narrowSymbol')]);
    facts[currency] = symbols === currency ? '' : symbols;
    const digits = new Intl.NumberFormat(tag, { style: 'currency', currency }).resolvedOptions()
      .maximumFractionDigits;
    if (digits !== 2) facts[`digits${digits}`] = `${facts[`digits${digits}`] ?? ''}${currency} `;
  }
  const counted = (options, values = [1, 2]) =>
    forms(values.map((value) => numberTemplate(parts(options, value))));
  for (const currency of NAMED_CURRENCIES) {
    facts[`name ${currency}`] = counted({
      style: 'currency',
      currency,
      currencyDisplay: 'name',
      maximumFractionDigits: 0,
    });
  }
  for (const [unit, unitDisplay] of combinations(
    [...Intl.supportedValuesOf('unit'), ...RATES],
    isEnglish(tag) ? WIDTHS : ['short'],
  )) {
    facts[`${unitDisplay} ${unit}`] = counted({ style: 'unit', unit, unitDisplay });
  }
  // For each power of ten from 3: the power to divide by, then the forms for 1, 1.5 and 2 times it.
  for (const compactDisplay of ['short', 'long']) {
    const options = { notation: 'compact', compactDisplay, useGrouping: false };
    facts[`compact ${compactDisplay}`] = range(12)
      .map((i) => {
        const power = i + 4 - partOf(parts(options, 2 * 10 ** (i + 3)), 'integer').length;
        return `${power}|${counted(
          options,
          [1, 1.5, 2].map((factor) => factor * 10 ** (i + 3)),
        )}`;
      })
      .join(';');
  }
}

function recordWords(tag, facts) {
  for (const [unit, style] of combinations(
    'year quarter month week day hour minute second'.split(' '),
    isEnglish(tag) ? WIDTHS : ['long'],
  )) {
    const template = (numeric, value) =>
      numberTemplate(
        new Intl.RelativeTimeFormat(tag, { style, numeric }).formatToParts(value, unit),
      );
    const counted = [
      [-1, -3],
      [1, 3],
    ].map((values) => forms(values.map((value) => template('always', value))));
    const phrases = [-2, -1, 0, 1, 2].map((value) => template('auto', value).replace(/.*#.*/, ''));
    facts[`relative ${style} ${unit}`] = [...counted, phrases.join('|')].join(';');
  }
  // The separator of a pair, then the first, the middle and the last of a longer list.
  for (const [type, style] of combinations(['conjunction', 'disjunction', 'unit'], WIDTHS)) {
    const separators = (count) =>
      new Intl.ListFormat(tag, { type, style })
        .format(Array(count).fill('#'))
        .split('#')
        .slice(1, -1);
    facts[`${type} ${style}`] = [...separators(2), ...separators(4)].join('|');
  }
}

// In a pattern, % and a letter start a field. Then comes a digit: a number's width, or for a word,
// in base 36, which of `names` it is from.
function recordDates(tag, facts) {
  const at = (month, day, hour) => Date.UTC(2024, month, day, hour, 7, 9);
  const sample = at(2, 5, 4);
  const names = [];
  const patterns = [];

  function pattern(options) {
    const format = new Intl.DateTimeFormat(tag, { timeZone: 'UTC', ...options });
    const word = (type, times) =>
      indexIn(
        names,
        times.map((time) => partOf(format.formatToParts(time), type)).join('|'),
      ).toString(36);
    return format
      .formatToParts(sample)
      .map(({ type, value }) => {
        if (type === 'month')
          return `%M${word(
            type,
            range(12).map((month) => at(month, 5, 4)),
          )}`;
        if (type === 'weekday')
          return `%W${word(
            type,
            range(7).map((day) => at(2, 3 + day, 4)),
          )}`;
        if (type === 'dayPeriod') return `%P${word(type, [sample, at(2, 5, 16)])}`;
        if (type === 'timeZoneName') return '%z0';
        return type === 'literal' ? value : `%${type[0]}${value.length}`;
      })
      .join('');
  }

  // Each row is two digits in base 36 that count in `patterns`.
  const table = (texts) =>
    texts.map((text) => indexIn(patterns, text).toString(36).padStart(2, '0')).join('');
  const some = (options) => Object.values(options).some(Boolean);
  // How a date, %D0, is joined to a time, %T0.
  function glue(date, time) {
    const both = pattern({ ...date, ...time });
    const joined = both.replace(pattern(time), '%T0').replace(pattern(date), '%D0');
    return joined.includes('%T0') ? joined : `%D0 %T0`;
  }

  const digits = [undefined, 'numeric', '2-digit'];
  const styles = ['full', 'long', 'medium', 'short'];
  const dates = combinations(
    [undefined, 'short', 'long'],
    [undefined, 'numeric'],
    [...digits, ...WIDTHS],
    digits,
  ).map(([weekday, year, month, day]) => ({ weekday, year, month, day }));
  const times = combinations(['h12', 'h23'], [undefined, 'short'], digits, digits, digits).map(
    ([hourCycle, timeZoneName, hour, minute, second]) => ({
      hourCycle,
      timeZoneName,
      hour,
      minute,
      second,
    }),
  );
  const hasTime = ({ hour, minute, second }) => hour || minute || second;
  const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };

  facts.dates = table(dates.map((date) => (some(date) ? pattern(date) : '')));
  facts.glues = table(dates.map((date) => (some(date) ? glue(date, clock) : '%T0')));
  facts.times = table(
    times.map((time) => (hasTime(time) ? pattern(time) : time.timeZoneName ? '%z0' : '')),
  );
  facts.dateStyles = table(styles.map((dateStyle) => pattern({ dateStyle })));
  facts.styleGlues = table(styles.map((dateStyle) => glue({ dateStyle }, { timeStyle: 'short' })));
  facts.timeStyles = table(
    combinations(['h12', 'h23'], styles).map(([hourCycle, timeStyle]) =>
      pattern({ hourCycle, timeStyle }),
    ),
  );
  facts.narrowWeekdays = range(7)
    .map((day) =>
      new Date(at(2, 3 + day, 4)).toLocaleDateString(tag, { weekday: 'narrow', timeZone: 'UTC' }),
    )
    .join('|');
  facts.cycles = [undefined, true]
    .map(
      (hour12) =>
        new Intl.DateTimeFormat(tag, { hour: 'numeric', hour12 }).resolvedOptions().hourCycle,
    )
    .join('|');
  facts.patterns = patterns.join('|');
  facts.names = names.join(';');
}

const SEASONS = [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)];

function zoneName(tag, timeZone, timeZoneName, time) {
  return partOf(
    new Intl.DateTimeFormat(tag, { timeZone, timeZoneName }).formatToParts(time),
    'timeZoneName',
  );
}

// Zones by the English names and offsets of their seasons. The aliases are those that ICU files
// under an older name.
function groupZones() {
  const aliases =
    'UTC Etc/UTC Asia/Kolkata Asia/Kathmandu Asia/Ho_Chi_Minh Asia/Yangon Europe/Kyiv America/Argentina/Buenos_Aires ' +
    'America/Indiana/Indianapolis America/Nuuk US/Eastern US/Central US/Mountain US/Pacific US/Alaska US/Hawaii US/Arizona EST PST8PDT EST5EDT CET';
  const seasonsOf = (zone) =>
    [
      ...new Set(
        SEASONS.map((time) => {
          const offset = zoneName('en-US', zone, 'longOffset', time).slice(3) || '+00:00';
          return `${offset}${zoneName('en-US', zone, 'long', time)}`;
        }),
      ),
    ].join('|');
  return Map.groupBy([...Intl.supportedValuesOf('timeZone'), ...aliases.split(' ')], seasonsOf);
}

function recordZones(tag, facts, groups) {
  const [prefix, minus] = zoneName(tag, 'Etc/GMT+1', 'shortOffset', 0).split(/([^A-Z])/);
  facts.offsets = `${prefix}|${minus}`;
  for (const [[zone], time] of combinations([...groups.values()], SEASONS)) {
    const [short, english] = [
      zoneName(tag, zone, 'short', time),
      zoneName('en-US', zone, 'long', time),
    ];
    facts[english] =
      short.startsWith(prefix + minus) || short.startsWith(`${prefix}+`) ? '' : short;
  }
  facts.utc = zoneName(tag, 'UTC', 'long', 0);
}

// English names, each keyed by its type's first letter and its code.
function displayNames() {
  const letters = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
  const pairs = combinations(letters, letters).map((pair) => pair.join(''));
  const codes = {
    region: pairs,
    language: pairs.map((code) => code.toLowerCase()),
    currency: Intl.supportedValuesOf('currency'),
  };
  return Object.entries(codes).flatMap(([type, list]) => {
    const names = new Intl.DisplayNames('en-US', { type, fallback: 'none' });
    return list
      .filter((code) => names.of(code))
      .map((code) => `${type[0]}${code}=${names.of(code)}`);
  });
}

// For each fact, the value that leaves the fewest lines to be written.
function commonFacts(base, locales) {
  const commonest = ([key, fallback]) => {
    const count = (value) =>
      locales.filter((facts) => facts[key] === value).length - (value === fallback ? 0 : 1);
    const values = locales.map((facts) => facts[key] ?? fallback);
    return [
      key,
      values.reduce((best, value) => (count(value) > count(best) ? value : best), fallback),
    ];
  };
  return Object.fromEntries(Object.entries(base).map(commonest));
}

function write(name, text) {
  const header = '// Unicode CLDR data, written by build-support/record_locales.js.';
  const visible = text.replace(
    /[\xa0\u202f]| $/gm,
    (space) => `\\u{${space.charCodeAt(0).toString(16)}}`,
  );
  fs.writeFileSync(
    path.join(FOLDER, `${name}.js`),
    `${header}\nmodule.exports = \`${visible}\`;\n`,
  );
}

fs.mkdirSync(FOLDER, { recursive: true });
const groups = groupZones();
const recorded = {};
for (const tag of Object.keys(PARENTS)) {
  recorded[tag] = {};
  for (const record of [recordNumbers, recordWords, recordDates, recordZones])
    record(tag, recorded[tag], groups);
}
const children = Object.keys(PARENTS).filter((tag) => PARENTS[tag] === 'world');
recorded.world = commonFacts(
  recorded['en-US'],
  children.map((tag) => recorded[tag]),
);
for (const [tag, parent] of Object.entries({ ...PARENTS, world: 'en-US' })) {
  const own = Object.entries(recorded[tag]).filter(
    ([key, value]) => value !== (recorded[parent]?.[key] ?? ''),
  );
  write(tag, [['parent', parent ?? ''], ...own].map((entry) => entry.join('=')).join('\n'));
}
write('names', displayNames().join('\n'));
write('index', Object.keys(PARENTS).join('\n'));
write('zones', [...groups].map(([seasons, zones]) => `${seasons}=${zones.join('|')}`).join('\n'));
