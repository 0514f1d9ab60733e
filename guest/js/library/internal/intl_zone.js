// Time zones: their offsets, and their names in a locale.

const zones = native('zones');

const twoDigits = (number) => `${number}`.padStart(2, '0');

// A zone has a `name` and `offsetAt`, which gives seconds east of UTC.
function chooseZone(requested) {
  const text = `${requested}`;
  const fixed = /^([+-])([01]\d|2[0-3]):?([0-5]\d)?$/.exec(text);
  if (fixed) {
    const [, sign, hours, minutes = '00'] = fixed;
    return {
      name: `${sign}${hours}:${minutes}`,
      offsetAt: () => `${sign}1` * (hours * 3600 + minutes * 60),
    };
  }
  const name = zones.find(text);
  if (!name) throw new RangeError(`Invalid time zone specified: ${text}`);
  if (/^(Etc\/)?(UTC|UCT|GMT|Zulu|Universal)$/.test(name))
    return { name: 'UTC', offsetAt: () => 0 };
  return { name, offsetAt: (time) => zones.offsetAt(name, Math.floor(time / 1000)) };
}

function offsetText(offset, minus, isLong) {
  const size = Math.abs(offset);
  const fields = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  while (fields.length > (isLong ? 2 : 1) && fields.at(-1) === 0) fields.pop();
  return (
    (offset < 0 ? minus : '+') +
    fields.map((field, i) => (i || isLong ? twoDigits(field) : field)).join(':')
  );
}

// What English calls the zone's time at this offset, or undefined.
function englishName(zone, offset) {
  const table = `${require('internal/locales/zones')}\n`;
  const at = table.search(new RegExp(`[=|]${RegExp.escape(zone.name)}[|\\n]`));
  if (at < 0) return undefined;
  const start = table.lastIndexOf('\n', at) + 1;
  const prefix = offsetText(offset, '-', true);
  const season = table
    .slice(start, table.indexOf('=', start))
    .split('|')
    .find((each) => each.startsWith(prefix));
  return season?.slice(prefix.length);
}

// `style` is a value of the timeZoneName option.
function zoneLabel(zone, offset, style, locale) {
  const [prefix, minus] = locale.list('offsets');
  if (zone.name === 'UTC' && style === 'long') return locale.list('utc')[0];
  if (zone.name === 'UTC' && style === 'short') return 'UTC';
  if (style === 'long') locale.requireEnglish("A time zone's long name");
  const english = style.endsWith('Offset') ? undefined : englishName(zone, offset);
  const name = english && style === 'short' ? locale.list(english)[0] : english;
  return name || prefix + offsetText(offset, minus, style.startsWith('long'));
}

// For Date.prototype.toString.
function localZoneName(date) {
  const offset = Math.round(date.getTimezoneOffset() * -60);
  return (
    englishName({ name: zones.find(process.env.TZ) ?? 'UTC' }, offset) ??
    `GMT${offsetText(offset, '-', true)}`
  );
}

module.exports = { chooseZone, zoneLabel, localZoneName };
