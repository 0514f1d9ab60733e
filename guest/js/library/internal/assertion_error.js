// AssertionError, and the messages that it has when the script gives none.

const { inspect } = require('internal/inspect');

// Past this many cells in the table, differing lines are shown as one block.
const DIFF_CELLS_MAX = 1_000_000;
const CONTEXT_LINES = 5;

const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: null,
    sorted: true,
    getters: true,
  });
const isObject = (value) => typeof value === 'object' && value !== null;

// [mark, line] pairs that turn `expected` into `actual`.
function diffLines(actual, expected, ignoreCommas) {
  const same = (i, j) =>
    actual[i] === expected[j] ||
    (ignoreCommas && (`${actual[i]},` === expected[j] || actual[i] === `${expected[j]},`));
  if (actual.length * expected.length > DIFF_CELLS_MAX) {
    return [...actual.map((line) => ['+', line]), ...expected.map((line) => ['-', line])];
  }
  const common = Array.from(
    { length: actual.length + 1 },
    () => new Uint16Array(expected.length + 1),
  );
  for (let i = actual.length - 1; i >= 0; i--) {
    for (let j = expected.length - 1; j >= 0; j--) {
      common[i][j] = same(i, j)
        ? common[i + 1][j + 1] + 1
        : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < actual.length || j < expected.length;) {
    if (i < actual.length && j < expected.length && same(i, j)) {
      lines.push([' ', actual[i].endsWith(',') ? actual[i] : expected[j]]);
      i++;
      j++;
    } else if (
      i < actual.length &&
      (j === expected.length || common[i + 1][j] >= common[i][j + 1])
    ) {
      lines.push(['+', actual[i++]]);
    } else {
      lines.push(['-', expected[j++]]);
    }
  }
  return lines;
}

// Shortens long runs of equal lines.
function diffText(lines) {
  const shown = [];
  let run = [];
  let skipped = false;
  for (const [mark, line] of lines) {
    if (mark === ' ') {
      run.push(`  ${line}`);
      continue;
    }
    if (run.length > CONTEXT_LINES + 2) {
      run = [...run.slice(0, CONTEXT_LINES), '...', run.at(-1)];
      skipped = true;
    }
    shown.push(...run, `${mark} ${line}`);
    run = [];
  }
  shown.push(...run.slice(0, CONTEXT_LINES));
  return `+ actual - expected${skipped ? '\n... Skipped lines' : ''}\n\n${shown.join('\n')}\n`;
}

function differenceText(actual, expected) {
  const [left, right] = [show(actual), show(expected)];
  const isSimple = !(left + right).includes('\n') && !(isObject(actual) && isObject(expected));
  if (!isSimple) return diffText(diffLines(left.split('\n'), right.split('\n'), isObject(actual)));
  const quotes = 2 * [actual, expected].filter((value) => typeof value === 'string').length;
  if (left.length + right.length - quotes <= 12 && !(actual === 0 && expected === 0))
    return `\n${left} !== ${right}\n`;
  const differsAt = [...left].findIndex((character, i) => character !== right[i]);
  const points = quotes === 4 && left.length + right.length <= 80 && differsAt >= 3;
  return `+ actual - expected\n\n+ ${left}\n- ${right}\n${points ? `${' '.repeat(differsAt + 2)}^\n` : ''}`;
}

function unequalText(heading, actual) {
  const text = show(actual);
  if (text.includes('\n')) return `${heading}\n\n${text}\n`;
  return `${heading}${text.length > 5 ? '\n\n' : ' '}${text}`;
}

function explain(actual, expected, operator) {
  switch (operator) {
    case 'strictEqual':
      if (isObject(actual) && isObject(expected)) {
        if (show(actual) === show(expected))
          return `Values have same structure but are not reference-equal:\n\n${show(actual)}\n`;
        return `Expected "actual" to be reference-equal to "expected":\n${differenceText(actual, expected)}`;
      }
      return `Expected values to be strictly equal:\n${differenceText(actual, expected)}`;
    case 'deepStrictEqual':
      return `Expected values to be strictly deep-equal:\n${differenceText(actual, expected)}`;
    case 'partialDeepStrictEqual':
      return `Expected values to be partially and strictly deep-equal:\n${differenceText(actual, expected)}`;
    case 'notStrictEqual':
      return unequalText(
        `Expected "actual" ${isObject(actual) ? 'not to be reference-equal to "expected"' : 'to be strictly unequal to'}:`,
        actual,
      );
    case 'notDeepStrictEqual':
      return unequalText('Expected "actual" not to be strictly deep-equal to:', actual);
    case 'deepEqual':
      return `Expected values to be loosely deep-equal:\n\n${show(actual)}\n\nshould loosely deep-equal\n\n${show(expected)}`;
    case 'notDeepEqual':
      return `Expected "actual" not to be loosely deep-equal to:\n\n${show(actual)}`;
    default:
      return `${show(actual)} ${operator} ${show(expected)}`;
  }
}

class AssertionError extends Error {
  constructor({ message, actual, expected, operator }) {
    const showsDiff = operator === 'strictEqual' || operator === 'deepStrictEqual';
    if (message == null) super(explain(actual, expected, operator));
    else super(showsDiff ? `${message}\n${differenceText(actual, expected)}` : String(message));
    Object.defineProperty(this, 'name', {
      value: 'AssertionError',
      writable: true,
      configurable: true,
    });
    this.stack = this.stack.replace(/^\w*Error/, 'AssertionError [ERR_ASSERTION]');
    Object.assign(this, {
      generatedMessage: !message,
      code: 'ERR_ASSERTION',
      actual,
      expected,
      operator,
      diff: 'simple',
    });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

module.exports = { AssertionError };
