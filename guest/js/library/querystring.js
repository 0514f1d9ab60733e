const { percentDecode } = require('internal/percent');

function textOf(value) {
  const isPlain = ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value);
  return isPlain ? String(value) : '';
}

function stringify(object, separator, equals, options) {
  if (typeof object !== 'object' || object === null) return '';
  const escape = options?.encodeURIComponent ?? exports.escape;
  const pairsOf = ([key, values]) =>
    [values].flat().map((value) => escape(key) + (equals || '=') + escape(textOf(value)));
  return Object.entries(object)
    .flatMap(pairsOf)
    .join(separator || '&');
}

function parse(text, separator, equals, options) {
  const result = Object.create(null);
  if (typeof text !== 'string') return result;
  const unescape = (part) =>
    (options?.decodeURIComponent ?? exports.unescape)(part.replaceAll('+', '%20'));
  const limit = options?.maxKeys ?? 1000;
  for (const pair of text.split(
    separator || '&',
    limit > 0 && limit < Infinity ? limit : undefined,
  )) {
    if (!pair) continue;
    const [name, ...rest] = pair.split(equals || '=');
    const key = unescape(name);
    const value = unescape(rest.join(equals || '='));
    if (Array.isArray(result[key])) result[key].push(value);
    else result[key] = key in result ? [result[key], value] : value;
  }
  return result;
}

Object.assign(exports, {
  stringify,
  parse,
  encode: stringify,
  decode: parse,
  escape: (text) => encodeURIComponent(text),
  unescape: (text) => percentDecode(`${text}`),
});
