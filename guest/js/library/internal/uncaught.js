// What ends a script that throws: the line at fault, and the error.

const { CapabilityError } = require('internal/errors');
const loop = require('internal/loop');
const { exit, setStatus, noteDenial, noteOverflow } = native('loop');
const { write } = native('descriptors');
const script = native('script');

const STDERR = 2;
const EXCERPT_WIDTH = 160;

function sourceOf(file) {
  if (file === script.name()) return script.text();
  return file[0] === '/' && require('fs').existsSync(file)
    ? require('fs').readFileSync(file, 'utf8')
    : '';
}

function excerpt(stack) {
  const place = /^ {4}at (?:.* \()?(.+):(\d+):(\d+)\)?$/m.exec(stack);
  if (!place) return '';
  const [, file, line, column] = place;
  const text = sourceOf(file).split('\n', +line)[line - 1];
  if (!text) return '';
  const start = text.length > EXCERPT_WIDTH ? Math.max(0, column - EXCERPT_WIDTH / 2) : 0;
  const shown = text.slice(start, start + EXCERPT_WIDTH).trimEnd();
  return `${file}:${line}\n${shown}\n${shown.slice(0, column - 1 - start).replace(/[^\t]/g, ' ')}^\n\n`;
}

function describe(error, isRejection) {
  const shown = require('internal/inspect').inspect(error, { depth: 4 });
  if (error instanceof Error) return excerpt(`${error.stack}`) + shown;
  return `${excerpt(script.whereThrown(error))}Uncaught ${isRejection ? '(in promise) ' : ''}${shown}`;
}

function isTakenByListener(error, promise) {
  const process = loop.listeningProcess;
  if (!process) return false;
  if (promise && process.emit('unhandledRejection', error, promise)) return true;
  return process.emit(
    'uncaughtException',
    error,
    promise ? 'unhandledRejection' : 'uncaughtException',
  );
}

// `promise` is the one that was rejected with no handler, if that is how the error came.
function report(error, promise) {
  let status = 1;
  try {
    if (isTakenByListener(error, promise)) return;
  } catch (listenerError) {
    [error, promise, status] = [listenerError, undefined, 7];
  }
  let text = describe(error, promise !== undefined);
  if (error instanceof CapabilityError) noteDenial();
  if (error instanceof RangeError && error.message === 'Maximum call stack size exceeded') {
    text += `\namla: recursion limit reached: JavaScript's stack holds ${noteOverflow() >> 10} KiB`;
  }
  write(STDERR, `${text}\n`);
  setStatus(status);
  loop.emitExit();
  exit();
}

module.exports = { report };
