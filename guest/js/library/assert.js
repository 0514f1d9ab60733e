const { AssertionError } = require('internal/assertion_error');
const { checkType } = require('internal/checks');
const { isDeepEqual, isDeepStrictEqual, isPartialDeepEqual } = require('internal/deep_equal');
const { invalidType } = require('internal/errors');
const { inspect } = require('internal/inspect');

// `fallback` stands in for a missing message; without either, the operator explains itself.
function raise(operator, actual, expected, message, fallback) {
  if (message instanceof Error) throw message;
  const error = new AssertionError({ message: message ?? fallback, actual, expected, operator });
  error.generatedMessage = message == null;
  throw error;
}

function ok(value, message) {
  if (!value) raise('==', value, true, message, 'The expression evaluated to a falsy value');
}

const comparing = (operator, holds) => (actual, expected, message) => {
  if (!holds(actual, expected)) raise(operator, actual, expected, message);
};
const not = (holds) => (a, b) => !holds(a, b);
const isLooselyEqual = (a, b) => a == b || Object.is(a, b);

const matching = (operator, wanted) => (text, pattern, message) => {
  if (!(pattern instanceof RegExp)) throw invalidType('regexp', 'an instance of RegExp', pattern);
  if (typeof text === 'string' && pattern.test(text) === wanted) return;
  const verb = wanted ? 'did not match' : 'was expected to not match';
  raise(
    operator,
    text,
    pattern,
    message,
    `The input ${verb} the regular expression ${pattern}. Input:\n\n${inspect(text)}\n`,
  );
};

// Why `error` is not the one that `expected` describes, or undefined if it is.
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    if (expected.test(String(error))) return undefined;
    return `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected === 'function') {
    if (expected.prototype && error instanceof expected) return undefined;
    if (expected === Error || Error.isPrototypeOf(expected)) {
      return `The error is expected to be an instance of "${expected.name}". Received "${error?.constructor?.name}"\n\nError message:\n\n${error?.message}`;
    }
    const result = expected.call({}, error);
    if (result === true) return undefined;
    return `The validation function is expected to return "true". Received ${inspect(result)}\n\nCaught error:\n\n${error}`;
  }
  for (const key of Object.keys(expected).concat(
    expected instanceof Error ? ['name', 'message'] : [],
  )) {
    const [value, wanted] = [error?.[key], expected[key]];
    if (
      wanted instanceof RegExp && typeof value === 'string'
        ? wanted.test(value)
        : isDeepStrictEqual(value, wanted)
    )
      continue;
    return `Expected the error's "${key}" to be ${inspect(wanted)}. Received ${inspect(value)}`;
  }
  return undefined;
}

// An outcome is {error}, or undefined if nothing was thrown.
function outcomeOf(action) {
  checkType(action, 'fn', 'function');
  try {
    action();
    return undefined;
  } catch (error) {
    return { error };
  }
}

async function outcomeOfAsync(action) {
  const promise = typeof action === 'function' ? action() : action;
  if (typeof promise?.then !== 'function')
    throw invalidType('promiseFn', 'of type function or an instance of Promise', promise);
  return promise.then(
    () => undefined,
    (error) => ({ error }),
  );
}

function expectFailure(operator, noun, outcome, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (!outcome) {
    const name = expected?.name ? ` (${expected.name})` : '';
    raise(
      operator,
      undefined,
      expected,
      `Missing expected ${noun}${name}${message ? `: ${message}` : '.'}`,
    );
  }
  const reason = expected == null ? undefined : mismatch(outcome.error, expected);
  if (reason) raise(operator, outcome.error, expected, message, reason);
}

function expectSuccess(operator, noun, outcome, expected, message) {
  if (!outcome) return;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && mismatch(outcome.error, expected)) throw outcome.error;
  const text = `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${outcome.error?.message}"`;
  raise(operator, outcome.error, expected, text);
}

const shared = {
  AssertionError,
  ok,
  strictEqual: comparing('strictEqual', Object.is),
  notStrictEqual: comparing('notStrictEqual', not(Object.is)),
  deepStrictEqual: comparing('deepStrictEqual', isDeepStrictEqual),
  notDeepStrictEqual: comparing('notDeepStrictEqual', not(isDeepStrictEqual)),
  partialDeepStrictEqual: comparing('partialDeepStrictEqual', isPartialDeepEqual),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
  fail: (message) => raise('fail', undefined, undefined, message, 'Failed'),
  throws: (action, ...rest) => expectFailure('throws', 'exception', outcomeOf(action), ...rest),
  doesNotThrow: (action, ...rest) =>
    expectSuccess('doesNotThrow', 'exception', outcomeOf(action), ...rest),
  rejects: async (action, ...rest) =>
    expectFailure('rejects', 'rejection', await outcomeOfAsync(action), ...rest),
  doesNotReject: async (action, ...rest) =>
    expectSuccess('doesNotReject', 'rejection', await outcomeOfAsync(action), ...rest),
  ifError(error) {
    if (error != null)
      raise(
        'ifError',
        error,
        null,
        `ifError got unwanted exception: ${error.message ?? inspect(error)}`,
      );
  },
};

const strict = Object.assign((value, message) => ok(value, message), shared, {
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
});
strict.strict = strict;

module.exports = Object.assign(ok, shared, {
  strict,
  equal: comparing('==', isLooselyEqual),
  notEqual: comparing('!=', not(isLooselyEqual)),
  deepEqual: comparing('deepEqual', isDeepEqual),
  notDeepEqual: comparing('notDeepEqual', not(isDeepEqual)),
});
