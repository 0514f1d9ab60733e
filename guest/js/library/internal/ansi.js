// Text on a terminal: colours and widths.

const { textWidth } = native('values');

const colors = Object.create(null);
Object.assign(colors, {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  gray: [90, 39],
  grey: [90, 39],
  bgGray: [100, 49],
  bgGrey: [100, 49],
});
['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  colors[name] = [30 + i, 39];
  colors[`${name}Bright`] = [90 + i, 39];
  colors[background] = [40 + i, 49];
  colors[`${background}Bright`] = [100 + i, 49];
});

function paint(text, color) {
  const codes = colors[color];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

function stripControls(text) {
  if (!text.includes('\x1b')) return text;
  return text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g, '');
}

const displayWidth = (text) => textWidth(stripControls(text));

module.exports = { colors, paint, stripControls, displayWidth };
