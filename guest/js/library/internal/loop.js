// The callbacks of the event loop, in Node's phases. loop.c asks for one at a time, and runs the
// ticks and microtasks between them. Times are in microseconds.

const { activate, setHasTicks, now, status } = native('loop');

const TIMERS = 0;
const POLL = 1;
const CHECK = 2;
const PHASES = 3;

const RAN = 0;
const IDLE = -1;

let ticks, nextTickIndex, timers, watchers, completions, immediates;
let phase, phaseStart, batch, batchIndex, holds, sequence, owesBeforeExit;
// Counts the runs, so that an entry of an earlier one is known to be dead.
let generation = 0;
let cleanups = [];

// `process`, once the run has given it a listener.
exports.listeningProcess = null;

// Forgets the run that has ended.
function reset() {
  ticks = [];
  timers = [];
  completions = [];
  immediates = [];
  batch = [];
  watchers = new Set();
  nextTickIndex = batchIndex = holds = sequence = 0;
  phase = POLL;
  owesBeforeExit = true;
  generation++;
  exports.listeningProcess = null;
  while (cleanups.length > 0) cleanups.pop()();
}
reset();

// Something that the loop will run. While it is pending and referenced, the run goes on.
class Entry {
  generation = 0;
  isReferenced = true;
  due = 0;
  order = 0;
  position = -1;

  constructor(run) {
    this.run = run;
  }

  get isPending() {
    return this.generation === generation;
  }

  begin() {
    activate();
    owesBeforeExit = true;
    this.generation = generation;
    if (this.isReferenced) holds++;
    return this;
  }

  cancel() {
    if (!this.isPending) return;
    this.generation = 0;
    if (this.isReferenced) holds--;
    if (this.position >= 0) removeTimer(this);
    else watchers.delete(this);
  }

  setReferenced(isReferenced) {
    if (this.isPending) holds += isReferenced - this.isReferenced;
    this.isReferenced = isReferenced;
  }
}

const isEarlier = (a, b) => a.due < b.due || (a.due === b.due && a.order < b.order);

// Puts `entry` in the heap of timers, starting from the hole at `position`.
function placeTimer(entry, position) {
  for (;;) {
    let next = (position - 1) >> 1;
    if (position === 0 || !isEarlier(entry, timers[next])) {
      next = 2 * position + 1;
      if (next + 1 < timers.length && isEarlier(timers[next + 1], timers[next])) next++;
      if (next >= timers.length || !isEarlier(timers[next], entry)) break;
    }
    timers[position] = timers[next];
    timers[position].position = position;
    position = next;
  }
  timers[position] = entry;
  entry.position = position;
}

function removeTimer(entry) {
  const last = timers.pop();
  if (last !== entry) placeTimer(last, entry.position);
  entry.position = -1;
}

function startTimer(entry, milliseconds) {
  entry.cancel();
  entry.due = now() + milliseconds * 1000;
  entry.order = sequence++;
  timers.push(entry);
  placeTimer(entry.begin(), timers.length - 1);
}

function startImmediate(entry) {
  immediates.push(entry.begin());
}

// Calls back in the next poll, as Node does when a file operation is done.
function complete(callback) {
  completions.push(new Entry(callback).begin());
}

// Calls back once, after a poll at which `isReady` says so.
function whenReady(isReady, callback) {
  const entry = new Entry(callback).begin();
  entry.isReady = isReady;
  watchers.add(entry);
  return entry;
}

function beginPhase() {
  phase = (phase + 1) % PHASES;
  if (phase === TIMERS) {
    phaseStart = timers.length > 0 ? now() : 0;
  } else if (phase === CHECK) {
    [batch, batchIndex, immediates] = [immediates, 0, []];
  } else {
    [batch, batchIndex, completions] = [completions, 0, []];
    for (const entry of watchers) if (entry.isReady()) batch.push(entry);
  }
}

function nextInPhase() {
  if (phase === TIMERS) return timers.length > 0 && timers[0].due <= phaseStart ? timers[0] : null;
  while (batchIndex < batch.length) {
    const entry = batch[batchIndex];
    batch[batchIndex++] = null;
    if (entry.isPending) return entry;
  }
  return null;
}

// Runs one callback, or gives the time of the next timer: Infinity if it can only wait for others.
function turn(awaitsTools) {
  if (holds === 0 && !awaitsTools) {
    if (!owesBeforeExit || !exports.listeningProcess) return IDLE;
    owesBeforeExit = false;
    exports.listeningProcess.emit('beforeExit', status());
    return RAN;
  }
  for (let begun = 0; ; begun++) {
    const entry = nextInPhase();
    if (entry) {
      entry.cancel();
      entry.run();
      return RAN;
    }
    if (begun === PHASES) return timers.length > 0 ? timers[0].due : Infinity;
    beginPhase();
  }
}

function nextTick(callback, args) {
  if (ticks.push(callback, args) === 2) setHasTicks(true);
}

// After a tick that throws, loop.c calls this again for the rest.
function runTicks() {
  while (nextTickIndex < ticks.length) {
    const callback = ticks[nextTickIndex++];
    const args = ticks[nextTickIndex++];
    if (nextTickIndex >= 4096 && nextTickIndex * 2 >= ticks.length) {
      ticks = ticks.slice(nextTickIndex);
      nextTickIndex = 0;
    }
    callback(...args);
  }
  ticks.length = nextTickIndex = 0;
  setHasTicks(false);
}

function emitExit() {
  const process = exports.listeningProcess;
  exports.listeningProcess = null;
  process?.emit('exit', status());
}

// Calls `cleanup` before the next run.
function afterRun(cleanup) {
  activate();
  cleanups.push(cleanup);
}

// A function that gives the same value throughout a run, and makes it anew in the next.
function oncePerRun(create) {
  let value;
  return () => {
    if (value === undefined) {
      afterRun(() => (value = undefined));
      value = create();
    }
    return value;
  };
}

Object.assign(exports, { Entry, startTimer, startImmediate, complete, whenReady, nextTick });
Object.assign(exports, { afterRun, oncePerRun, reset, turn, runTicks, emitExit });
