// The methods of `console` beyond plain logging.

const { displayWidth } = require('internal/ansi');
const { invalidType } = require('internal/errors');
const { inspect, format } = require('internal/inspect');
const { classOf, remainingItems } = native('values');
const { write, changeIndent } = native('console');

const STDOUT = 1;
const STDERR = 2;

const counts = new Map();
const timers = new Map();

const isObject = (value) => Object(value) === value;
const warn = (message) => write(STDERR, `Warning: ${message}`);

function cellText(value) {
  const isWide =
    isObject(value) && !classOf(value).endsWith('Array') && Object.keys(value).length > 2;
  return inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

// Each column is its heading and then its cells, with holes where a row has none.
function drawTable(columns) {
  const height = columns[0].length;
  const widths = columns.map((cells) =>
    cells.reduce((most, cell) => Math.max(most, displayWidth(cell)), 0),
  );
  const rule = (left, middle, right) =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const lines = [rule('┌', '┬', '┐')];
  for (let row = 0; row < height; row++) {
    const cells = columns.map((column, i) => {
      const cell = column[row] ?? '';
      return cell + ' '.repeat(widths[i] - displayWidth(cell));
    });
    lines.push(`│ ${cells.join(' │ ')} │`);
    if (row === 0) lines.push(rule('├', '┼', '┤'));
  }
  lines.push(rule('└', '┴', '┘'));
  return lines.join('\n');
}

function collectionColumns(items, arePairs) {
  const index = ['(iteration index)', ...items.map((_, i) => String(i))];
  if (!arePairs) return [index, ['Values', ...items.map(cellText)]];
  return [
    index,
    ['Key', ...items.map((pair) => cellText(pair[0]))],
    ['Values', ...items.map((pair) => cellText(pair[1]))],
  ];
}

function recordColumns(data, properties) {
  const index = ['(index)'];
  const named = Object.create(null);
  const plain = ['Values'];
  for (const [label, record] of Object.entries(data)) {
    const row = index.push(label) - 1;
    if (!properties && !isObject(record)) {
      plain[row] = cellText(record);
      continue;
    }
    for (const key of properties ?? Object.keys(record)) {
      named[key] ??= [String(key)];
      if (isObject(record) && Object.hasOwn(record, key)) named[key][row] = cellText(record[key]);
    }
  }
  return [index, ...Object.values(named), ...(plain.length > 1 ? [plain] : [])];
}

function tableText(data, properties) {
  if (properties !== undefined && !Array.isArray(properties)) {
    throw invalidType('properties', 'an instance of Array', properties);
  }
  if (data === null || typeof data !== 'object') return format(data);
  const kind = classOf(data);
  if (kind === 'Map' || kind === 'Set')
    return drawTable(collectionColumns([...data], kind === 'Map'));
  if (kind !== 'Map Iterator' && kind !== 'Set Iterator')
    return drawTable(recordColumns(data, properties));
  const { items, arePairs } = remainingItems(data);
  return drawTable(collectionColumns(items, arePairs));
}

function durationText(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toFixed(3))}ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(3)}s`;
  const clock = new Date(milliseconds)
    .toISOString()
    .slice(11, 23)
    .replace(/^0(0:0?)?/, '');
  return `${clock} (${milliseconds < 3_600_000 ? 'm' : 'h:mm'}:ss.mmm)`;
}

function logTimer(method, label, values) {
  if (!timers.has(label)) warn(`No such label '${label}' for console.${method}()`);
  else
    write(
      STDOUT,
      format('%s: %s', label, durationText(performance.now() - timers.get(label)), ...values),
    );
}

function group(...values) {
  if (values.length) write(STDOUT, format(...values));
  changeIndent(2);
}

module.exports = {
  group,
  groupCollapsed: group,
  groupEnd() {
    changeIndent(-2);
  },
  table(data, properties) {
    write(STDOUT, tableText(data, properties));
  },
  dir(value, options) {
    write(STDOUT, inspect(value, { customInspect: false, ...options }));
  },
  dirxml(...values) {
    write(STDOUT, format(...values));
  },
  trace(...values) {
    const frames = new Error().stack.split('\n').filter((line) => line.startsWith('    at '));
    write(STDERR, [values.length ? `Trace: ${format(...values)}` : 'Trace', ...frames].join('\n'));
  },
  assert(condition, ...values) {
    if (condition) return;
    if (typeof values[0] === 'string') values[0] = `Assertion failed: ${values[0]}`;
    else values.unshift('Assertion failed');
    write(STDERR, format(...values));
  },
  count(label = 'default') {
    const count = (counts.get(`${label}`) ?? 0) + 1;
    counts.set(`${label}`, count);
    write(STDOUT, `${label}: ${count}`);
  },
  countReset(label = 'default') {
    if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
  },
  time(label = 'default') {
    if (timers.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
    else timers.set(`${label}`, performance.now());
  },
  timeLog(label = 'default', ...values) {
    logTimer('timeLog', `${label}`, values);
  },
  timeEnd(label = 'default') {
    logTimer('timeEnd', `${label}`, []);
    timers.delete(`${label}`);
  },
  // Output is never a terminal, so there is nothing to clear.
  clear() {},
};
