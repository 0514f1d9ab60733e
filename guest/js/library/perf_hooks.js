const { now, startedAt } = native('loop');

// Set once, so that a time kept from one run means the same in the next.
const origin = startedAt();
let entries = [];
const latestMarks = new Map();

const matches = (entry, name, type) =>
  (name === undefined || entry.name === name) && (type === undefined || entry.entryType === type);

function record(name, entryType, startTime, duration, detail = null) {
  const entry = { name: `${name}`, entryType, startTime, duration, detail };
  entries.push(entry);
  if (entryType === 'mark') latestMarks.set(entry.name, entry);
  return entry;
}

function timeOf(mark) {
  if (typeof mark === 'number') return mark;
  const entry = latestMarks.get(mark);
  if (!entry)
    throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return entry.startTime;
}

function select(name, type) {
  return entries
    .filter((entry) => matches(entry, name, type))
    .sort((a, b) => a.startTime - b.startTime);
}

function clear(name, type) {
  entries = entries.filter((entry) => !matches(entry, name, type));
  if (type === 'mark' && name === undefined) latestMarks.clear();
  else if (type === 'mark') latestMarks.delete(name);
}

const performance = {
  timeOrigin: origin / 1000,
  now: () => (now() - origin) / 1000,
  mark: (name, options) =>
    record(name, 'mark', options?.startTime ?? performance.now(), 0, options?.detail),
  measure(name, from, to) {
    const { start, end, duration, detail } =
      typeof from === 'object' ? from : { start: from, end: to };
    let startTime = start === undefined ? 0 : timeOf(start);
    let endTime = end === undefined ? performance.now() : timeOf(end);
    if (duration !== undefined && start === undefined) startTime = endTime - duration;
    else if (duration !== undefined) endTime = startTime + duration;
    return record(name, 'measure', startTime, endTime - startTime, detail);
  },
  getEntries: () => select(),
  getEntriesByName: (name, type) => select(`${name}`, type),
  getEntriesByType: (type) => select(undefined, type),
  clearMarks: (name) => clear(name, 'mark'),
  clearMeasures: (name) => clear(name, 'measure'),
};

module.exports = { performance };
