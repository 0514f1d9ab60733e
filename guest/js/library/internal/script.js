// What comes before and after a script's body: its imports, and its value.

const script = native('script');
const { write } = native('console');

const STDOUT = 1;

function bind(local, descriptor) {
  Object.defineProperty(script.scope(), local, {
    ...descriptor,
    configurable: true,
    enumerable: false,
  });
}

function bindImport({ namespace, isLive }, specifier, exported, local) {
  if (exported === '*') return bind(local, { value: namespace, writable: false });
  if (!(exported in namespace)) {
    throw new SyntaxError(
      `The requested module '${specifier}' does not provide an export named '${exported}'`,
    );
  }
  return bind(
    local,
    isLive ? { get: () => namespace[exported] } : { value: namespace[exported], writable: false },
  );
}

// Goes on at once unless a module awaits something, so that the script keeps its place among the
// ticks and timers.
function importThenStart(imports, start, index = 0) {
  for (; index < imports.length; index++) {
    const [specifier, exported, local, line] = imports[index];
    try {
      const loaded = require('internal/modules').importModule(specifier, exported);
      if (loaded.pending) return loaded.pending.then(() => importThenStart(imports, start, index));
      if (local) bindImport(loaded, specifier, exported, local);
    } catch (error) {
      if (error instanceof Error) error.stack += `\n    at ${script.name()}:${line}:1`;
      throw error;
    }
  }
  return start();
}

// The result is what the caller asked for, so none of it is left out.
function printResult(value) {
  const options = { depth: null, maxArrayLength: null, maxStringLength: null };
  write(
    STDOUT,
    typeof value === 'string' ? value : require('internal/inspect').inspect(value, options),
  );
}

// For `node -p`.
async function printCompletion(promise) {
  console.log((await promise).value);
}

module.exports = {
  importThenStart,
  printResult,
  printCompletion,
  keepLastValue: script.keepLastValue,
};
