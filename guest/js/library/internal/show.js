// show(what, saveAs): attaches a file by its path, or bytes, or the images in a tool's result.

const { Capture } = require('internal/children');
const { invalidType } = require('internal/errors');

function show(what, saveAs) {
  if (!what || what.then) throw invalidType('what', 'a path, bytes or an awaited result', what);
  if (what instanceof ArrayBuffer) what = new Uint8Array(what);
  const isText = typeof what === 'string';
  const isPath = isText && !/^(data:|iVBOR|\/9j\/|R0lGO|UklGR|JVBER).{28}/.test(what);
  const input = isPath ? '' : ArrayBuffer.isView(what) ? what : JSON.stringify(what);
  const options = saveAs === undefined ? [] : ['-o', `${saveAs}`];
  const child = new Capture(['/usr/bin/show', ...options, '--', isPath ? what : '-'], { input });
  child.runNow(true);
  const [, complaint] = child.takeOutput(true);
  if (child.status) throw new Error(complaint.trim());
}

module.exports = { show };
