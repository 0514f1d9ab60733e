// Marks and measures. library.def makes these functions the methods of `performance`.

let entries = [];

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail = null) {
    Object.assign(this, { name: `${name}`, entryType, startTime, duration, detail });
    entries.push(this);
  }
}

function timeOf(mark) {
  if (typeof mark !== 'string') return mark;
  const entry = entries.findLast(({ name, entryType }) => name === mark && entryType === 'mark');
  if (!entry) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return entry.startTime;
}

const matcher = (name, type) => (entry) => (name ?? entry.name) === entry.name && (type ?? entry.entryType) === entry.entryType;
const find = (name, type) => entries.filter(matcher(name, type)).sort((a, b) => a.startTime - b.startTime);

function clear(name, type) {
  const matches = matcher(name, type);
  entries = entries.filter((entry) => !matches(entry));
}

module.exports = {
  performance,
  PerformanceEntry,
  mark: (name, options) => new PerformanceEntry(name, 'mark', options?.startTime ?? performance.now(), 0, options?.detail),
  measure(name, first, last) {
    const { start, end, duration, detail } = Object(first) === first ? first : { start: first, end: last };
    const hasLength = duration !== undefined;
    const to = timeOf(end) ?? (hasLength && start !== undefined ? timeOf(start) + duration : performance.now());
    const from = timeOf(start) ?? (hasLength ? to - duration : 0);
    return new PerformanceEntry(name, 'measure', from, to - from, detail);
  },
  getEntries: () => find(),
  getEntriesByName: find,
  getEntriesByType: (type) => find(undefined, type),
  clearMarks: (name) => clear(name, 'mark'),
  clearMeasures: (name) => clear(name, 'measure'),
};
