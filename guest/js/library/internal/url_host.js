// Hosts, as the URL standard reads them. Every function gives null for one that is invalid.

const { percentDecode, percentEncode } = require('internal/percent');

// Punycode takes quadratic time, and a real host has at most 253 characters.
const UNICODE_HOST_MAX = 1000;

function ipv4Number(part) {
  if (/^0x[0-9a-f]*$/.test(part)) return parseInt(part.slice(2) || '0', 16);
  if (/^0[0-7]*$/.test(part)) return parseInt(part, 8);
  return /^[1-9]\d*$/.test(part) ? Number(part) : NaN;
}

function parseIpv4(text) {
  const numbers = text.replace(/\.$/, '').split('.').map(ipv4Number);
  const last = numbers.pop();
  const isValid =
    numbers.length < 4 &&
    numbers.every((number) => number < 256) &&
    last < 256 ** (4 - numbers.length);
  if (!isValid) return null;
  const address = numbers.reduce((sum, number, i) => sum + number * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.');
}

function parseIpv6(text) {
  const asGroups = (dotted, a, b, c, d) => {
    const pair = (high, low) => (high * 256 + Number(low)).toString(16);
    return parseIpv4(dotted) === dotted ? `${pair(a, b)}:${pair(c, d)}` : dotted;
  };
  const halves = text.replace(/(?<=:)(\d+)\.(\d+)\.(\d+)\.(\d+)$/, asGroups).split('::');
  const [head, tail = []] = halves.map((half) => (half ? half.split(':') : []));
  const missing = 8 - head.length - tail.length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) return null;
  const groups = [...head, ...Array(missing).fill('0'), ...tail];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return null;
  const full = `:${groups.map((group) => parseInt(group, 16).toString(16)).join(':')}:`;
  const longest = (full.match(/:(?:0:){2,}/g) ?? []).sort((a, b) => b.length - a.length)[0];
  const short = longest ? full.replace(longest, '::') : full;
  return `[${short.replace(/^:(?!:)|(?<!:):$/g, '')}]`;
}

// RFC 3492.
function punycode(label) {
  const digit = (value) => 'abcdefghijklmnopqrstuvwxyz0123456789'[value];
  const codes = Array.from(label, (character) => character.codePointAt(0));
  const basic = label.replace(/[^\0-\x7f]/g, '');
  let output = basic && `${basic}-`;
  let [handled, previous, delta, bias] = [basic.length, 128, 0, 72];
  for (const next of new Set(codes.filter((code) => code >= 128).sort((a, b) => a - b))) {
    delta += (next - previous) * (handled + 1);
    for (const code of codes) {
      if (code < next) delta++;
      if (code !== next) continue;
      let rest = delta;
      for (let k = 36; ; k += 36) {
        const threshold = Math.min(Math.max(k - bias, 1), 26);
        if (rest < threshold) break;
        output += digit(threshold + ((rest - threshold) % (36 - threshold)));
        rest = Math.floor((rest - threshold) / (36 - threshold));
      }
      output += digit(rest);
      delta = Math.floor(delta / (handled === basic.length ? 700 : 2));
      delta += Math.floor(delta / ++handled);
      for (bias = 0; delta > 455; bias += 36) delta = Math.floor(delta / 35);
      bias += Math.floor((36 * delta) / (delta + 38));
      delta = 0;
    }
    delta++;
    previous = next + 1;
  }
  return `xn--${output}`;
}

// The checks of IDNA that need no table of its own. As literals, the patterns would put their
// classes of characters in the image.
const INVALID_LABELS = [
  '^\\p{M}|^xn--|(?![\\u200c\\u200d])[\\p{C}\\p{Z}]',
  '(?<!\\p{M})\\u200d|(?<![\\p{M}\\p{sc=Arabic}])\\u200c',
  '^(?=.*[\\p{sc=Arabic}\\p{sc=Hebrew}]).*\\p{sc=Latin}',
];
let invalidLabel;
const isValidLabel = (label) =>
  !(invalidLabel ??= new RegExp(INVALID_LABELS.join('|'), 'u')).test(label);

function parseDomain(text) {
  let domain = percentDecode(text).toLowerCase();
  if (/[^\0-\x7f]/.test(domain)) {
    if (domain.includes('\ufffd') || domain.length > UNICODE_HOST_MAX) return null;
    const labels = domain
      .replace(/[\xad\u200b\u2060\ufe00-\ufe0f\ufeff]/g, '')
      .split(/[.。．｡]/)
      .map((label) => label.normalize('NFKC').toLowerCase());
    const isAscii = (label) => !/[^\0-\x7f]/.test(label);
    if (labels.some((label) => label.includes('.') || !(isAscii(label) || isValidLabel(label)))) {
      return null;
    }
    domain = labels.map((label) => (isAscii(label) ? label : punycode(label))).join('.');
  }
  if (domain === '' || /[\0- #%/:<>?@[\\\]^|\x7f]/.test(domain)) return null;
  return /(^|\.)(\d+|0x[0-9a-f]*)\.?$/.test(domain) ? parseIpv4(domain) : domain;
}

function parseHost(text, isSpecial) {
  if (text[0] === '[') return text.endsWith(']') ? parseIpv6(text.slice(1, -1)) : null;
  if (isSpecial) return parseDomain(text);
  return /[\0\t\n\r #/:<>?@[\\\]^|]/.test(text) ? null : percentEncode(text, /[^ -~]+/g);
}

module.exports = { parseHost };
