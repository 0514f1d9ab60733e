// Rounding in decimal, so that 1.005 rounds as it is written. A decimal is 0.DIGITS * 10^point,
// where the digits neither start nor end with 0, so zero has none.

function decimal(digits, point, negative) {
  let start = 0;
  let end = digits.length;
  while (digits[start] === '0') start++;
  while (end > start && digits[end - 1] === '0') end--;
  return { digits: digits.slice(start, end), point: start < end ? point - start : 1, negative };
}

// A decimal, or a number if the value is not finite. Strings and BigInts keep all their digits.
function toDecimal(value) {
  const isExact =
    typeof value === 'bigint' || (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value));
  const number = isExact ? value : Number(value);
  if (!isExact && !Number.isFinite(number)) return number;
  const text = `${number}`;
  const signed = text[0] === '-';
  const [mantissa, exponent = 0] = (signed ? text.slice(1) : text).split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  return decimal(
    whole + fraction,
    whole.length + Number(exponent),
    signed || Object.is(number, -0),
  );
}

const scaled = (value, power) =>
  value.digits && power ? { ...value, point: value.point + power } : value;

function roundsAway({ digits, negative }, kept, mode) {
  const isHalfway = digits[kept] === '5' && digits.length === kept + 1;
  if (mode.startsWith('half') && !isHalfway) return digits[kept] >= '5';
  if (mode === 'halfEven') return digits[kept - 1] % 2 === 1;
  return /expand$/i.test(mode) || (negative ? /floor$/i : /ceil$/i).test(mode);
}

// To a multiple of 10^power.
function roundAt(value, power, mode) {
  const { digits, point, negative } = value;
  const kept = point - power;
  if (kept >= digits.length || !digits) return value;
  let head = digits.slice(0, Math.max(kept, 0));
  if (roundsAway(value, kept, mode))
    head = head.length < 16 ? `${Number(head) + 1}` : `${BigInt(head) + 1n}`;
  return decimal(head, head.length + power, negative);
}

// Reads the options for digits. The fraction's defaults depend on the style.
function resolveDigits(options, defaultLeast, defaultMost, isCompact) {
  const minimumIntegerDigits = options.number('minimumIntegerDigits', 1, 21, 1);
  let least = options.number('minimumFractionDigits', 0, 100);
  let most = options.number('maximumFractionDigits', 0, 100);
  const leastSignificant = options.number('minimumSignificantDigits', 1, 21);
  const mostSignificant = options.number('maximumSignificantDigits', leastSignificant ?? 1, 21);
  let roundingPriority = options.choice(
    'roundingPriority',
    ['auto', 'morePrecision', 'lessPrecision'],
    'auto',
  );
  options.only('roundingIncrement', 1);

  const hasSignificant = (leastSignificant ?? mostSignificant) !== undefined;
  let significant = {
    minimumSignificantDigits: leastSignificant ?? 1,
    maximumSignificantDigits: mostSignificant ?? 21,
  };
  if (
    isCompact &&
    roundingPriority === 'auto' &&
    !hasSignificant &&
    (least ?? most) === undefined
  ) {
    [least, most, roundingPriority] = [0, 0, 'morePrecision'];
    significant = { minimumSignificantDigits: 1, maximumSignificantDigits: 2 };
  }
  least ??= Math.min(defaultLeast, most ?? defaultLeast);
  most ??= Math.max(defaultMost, least);
  const usesBoth = roundingPriority !== 'auto';
  const usesFraction = usesBoth || !hasSignificant;
  if (usesFraction && least > most)
    throw new RangeError('maximumFractionDigits value is out of range.');
  const modes = [
    'ceil',
    'floor',
    'expand',
    'trunc',
    'halfCeil',
    'halfFloor',
    'halfExpand',
    'halfTrunc',
    'halfEven',
  ];
  return {
    minimumIntegerDigits,
    ...(usesFraction && { minimumFractionDigits: least, maximumFractionDigits: most }),
    ...((usesBoth || hasSignificant) && significant),
    roundingIncrement: 1,
    roundingMode: options.choice('roundingMode', modes, 'halfExpand'),
    roundingPriority,
    trailingZeroDisplay: options.choice('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto'),
  };
}

// The rounded decimal, with its `whole` and `fraction` digits as they are shown.
function layOutDigits(value, settings) {
  const fractionPower = -settings.maximumFractionDigits;
  const significantPower = value.point - settings.maximumSignificantDigits;
  let bySignificant = Number.isNaN(fractionPower);
  if (settings.roundingPriority !== 'auto') {
    bySignificant =
      significantPower <= fractionPower === (settings.roundingPriority === 'morePrecision');
  }
  const { digits, point, negative } = roundAt(
    value,
    bySignificant ? significantPower : fractionPower,
    settings.roundingMode,
  );
  const whole = (point > 0 ? digits.slice(0, point).padEnd(point, '0') : '').padStart(
    settings.minimumIntegerDigits,
    '0',
  );
  let fraction = point < 0 ? '0'.repeat(-point) + digits : digits.slice(point);
  if (fraction || settings.trailingZeroDisplay === 'auto') {
    fraction = fraction.padEnd(
      bySignificant ? settings.minimumSignificantDigits - point : settings.minimumFractionDigits,
      '0',
    );
  }
  return { digits, point, negative, whole, fraction };
}

// The `whole` and `fraction` of an everyday number, or undefined. toFixed rounds as the written
// digits would, except where those end exactly halfway.
function usualDigits(number, { minimumFractionDigits: least, maximumFractionDigits: most }) {
  const size = Math.abs(number);
  if (!(size < 1e21 && (size >= 1e-6 || size === 0))) return undefined;
  let text = `${size}`;
  const extra = text.length - 1 - most - text.indexOf('.');
  if (size % 1 !== 0 && extra > 0) {
    if (extra === 1 && text.endsWith('5')) return undefined;
    text = size.toFixed(most);
  }
  const point = text.indexOf('.');
  if (point < 0) return { whole: text, fraction: '0'.repeat(least) };
  let end = text.length;
  while (text[end - 1] === '0') end--;
  return { whole: text.slice(0, point), fraction: text.slice(point + 1, end).padEnd(least, '0') };
}

module.exports = { toDecimal, scaled, resolveDigits, layOutDigits, usualDigits };
