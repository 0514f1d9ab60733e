// Arranges the printed entries of an object into lines, by the rules that Node's output follows.

const { displayWidth, stripControls } = require('internal/ansi');

const MAX_COLUMNS = 15;
const COMMA_WIDTH = 2;

function countColumns(widths, entryCount, room, compact) {
  let total = 0;
  let widest = 0;
  for (const width of widths) {
    total += width + COMMA_WIDTH;
    if (width > widest) widest = width;
  }
  const cell = widest + COMMA_WIDTH;
  const dominatedByOne = total / cell <= 5 && widest > 6;
  if (cell * 3 >= room || dominatedByOne) return 1;
  // Aims at a square, given that a character is 2.5 times as tall as it is wide.
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / entryCount), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(square, Math.floor(room / cell), compact * 4, MAX_COLUMNS);
}

// Packs the short entries of a long list several to a line.
function packRows(entries, list, indent, options) {
  const tail = entries.length > options.maxArrayLength ? entries.slice(-1) : [];
  const widths = entries.slice(0, entries.length - tail.length).map(displayWidth);
  const columns = countColumns(
    widths,
    entries.length,
    options.breakLength - indent,
    options.compact,
  );
  if (columns <= 1) return entries;

  const columnWidths = Array(columns).fill(0);
  widths.forEach((width, i) => {
    if (width > columnWidths[i % columns]) columnWidths[i % columns] = width;
  });
  const alignRight = entries.every(
    (_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint',
  );
  const rows = [];
  for (let start = 0; start < widths.length; start += columns) {
    const last = Math.min(start + columns, widths.length) - 1;
    let row = '';
    for (let i = start; i <= last; i++) {
      const padding = ' '.repeat(columnWidths[i - start] - widths[i]);
      if (alignRight) row += padding;
      row += entries[i];
      if (i < last) row += alignRight ? ', ' : `, ${padding}`;
    }
    rows.push(row);
  }
  return rows.concat(tail);
}

function fitsOneLine(entries, used, base, options) {
  let length = used + entries.length;
  for (let i = 0; i < entries.length && length <= options.breakLength; i++) {
    length += (options.colors ? stripControls(entries[i]) : entries[i]).length;
  }
  return length <= options.breakLength && !base.includes('\n');
}

// The old layout, which `compact: true` asks for.
function arrangeTightly({ base, open, close }, entries, indent, options) {
  const label = base && ` ${base}`;
  if (fitsOneLine(entries, 0, base, options))
    return `${open}${label} ${entries.join(', ')} ${close}`;
  const newline = `\n${' '.repeat(indent)}  `;
  const first = base === '' && open.length === 1 ? ' ' : label + newline;
  return `${open}${first}${entries.join(`,${newline}`)} ${close}`;
}

// `height` is how many levels deep the object's last printed descendant lies.
function arrange(shape, entries, indent, height, options) {
  if (options.compact === true) return arrangeTightly(shape, entries, indent, options);
  const { base, open, close, list } = shape;
  const start = base ? `${base} ${open}` : open;
  let lines = entries;
  if (options.compact >= 1) {
    if (list && entries.length > 6) lines = packRows(entries, list, indent, options);
    const used = entries.length + indent + open.length + base.length + 10;
    if (
      lines === entries &&
      height < options.compact &&
      fitsOneLine(entries, used, base, options)
    ) {
      const line = entries.join(', ');
      if (!line.includes('\n')) return `${start} ${line} ${close}`;
    }
  }
  const newline = `\n${' '.repeat(indent)}`;
  return `${start}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
}

module.exports = { arrange };
