// File, FormData, and the multipart form in which that is sent.

const { Blob, dataOf } = require('internal/blob');
const { bytesOf, decode, encode } = require('internal/encodings');
const { Pairs } = require('internal/headers');

class File extends Blob {
  #name;
  #lastModified;

  constructor(parts, name, options = {}) {
    super(parts, options);
    this.#name = `${name}`;
    this.#lastModified = Number(options.lastModified ?? Date.now());
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const { size, type, name, lastModified } = this;
    return `File ${inspect({ size, type, name, lastModified }, options)}`;
  }
}

function entryOf(name, value, fileName) {
  if (!(value instanceof Blob)) {
    if (fileName !== undefined) throw new TypeError('FormData: only a Blob can have a file name');
    return [`${name}`, `${value}`];
  }
  if (value instanceof File && fileName === undefined) return [`${name}`, value];
  return [`${name}`, new File([value], fileName ?? 'blob', value)];
}

class FormData extends Pairs {
  #entries = [];

  append(name, value, fileName) {
    this.#entries.push(entryOf(name, value, fileName));
  }

  set(name, value, fileName) {
    const entry = entryOf(name, value, fileName);
    const first = this.#entries.findIndex(([key]) => key === entry[0]);
    this.delete(name);
    this.#entries.splice(first < 0 ? Infinity : first, 0, entry);
  }

  delete(name) {
    this.#entries = this.#entries.filter(([key]) => key !== `${name}`);
  }

  getAll(name) {
    return this.#entries.filter(([key]) => key === `${name}`).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.getAll(name).length > 0;
  }

  *entries() {
    for (const entry of this.#entries) yield [...entry];
  }

  get [Symbol.toStringTag]() {
    return 'FormData';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const shown = (values) => (values.length > 1 ? values : values[0]);
    const members = this.#entries.map(([name]) => [name, shown(this.getAll(name))]);
    return `FormData ${inspect(Object.fromEntries(members), options)}`;
  }
}

const withCrlf = (text) => text.replace(/\r\n?|\n/g, '\r\n');
const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

// Its bytes and its media type.
function writeMultipart(form) {
  const boundary = `----formdata-${require('crypto').randomUUID()}`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
    if (typeof value === 'string') return `${head}\r\n\r\n${withCrlf(value)}\r\n`;
    const type = value.type || 'application/octet-stream';
    const more = `; filename=${quoted(value.name)}\r\nContent-Type: ${type}`;
    return [`${head}${more}\r\n\r\n`, value, '\r\n'];
  });
  const data = dataOf(new Blob([...parts, `--${boundary}--\r\n`]));
  return [data, `multipart/form-data; boundary=${boundary}`];
}

function readMultipart(form, data, boundary) {
  const toBytes = (latin1) => bytesOf(encode(latin1, 'latin1'));
  const parts = `\r\n${decode(data, 'latin1')}`.split(`\r\n--${boundary}`);
  if (!parts.pop().startsWith('--')) throw new TypeError('Failed to parse body as FormData.');
  for (const part of parts.slice(1)) {
    const end = part.indexOf('\r\n\r\n');
    const head = decode(toBytes(part.slice(0, end)));
    const content = toBytes(part.slice(end + 4));
    const [name, fileName] = [/; *name="(.*?)"/i, /; *filename="(.*?)"/i].map((pattern) =>
      pattern.exec(head)?.[1].replace(/%(22|0A|0D)/g, decodeURIComponent),
    );
    if (end < 0 || name === undefined) throw new TypeError('Failed to parse body as FormData.');
    const type = /^content-type: *(.*)/im.exec(head)?.[1] ?? 'text/plain';
    const isText = fileName === undefined;
    form.append(name, isText ? decode(content) : new File([content], fileName, { type }));
  }
}

function readForm(data, type) {
  const form = new FormData();
  const boundary = /^multipart\/form-data.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (boundary) {
    readMultipart(form, data, boundary);
  } else if (/^application\/x-www-form-urlencoded/i.test(type)) {
    for (const pair of new URLSearchParams(decode(data))) form.append(...pair);
  } else {
    throw new TypeError(
      'Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".',
    );
  }
  return form;
}

module.exports = { File, FormData, readForm, writeMultipart };
