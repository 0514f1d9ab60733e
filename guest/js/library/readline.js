// Lines from a stream. There is no terminal, so nothing is edited or echoed.

const { codedError, invalidType } = require('internal/errors');
const EventEmitter = require('events');
const { StringDecoder } = require('string_decoder');

// How many lines an iterator holds before it pauses the input.
const BACKLOG = 1024;

class Interface extends EventEmitter {
  closed = false;
  terminal = false;
  #decoder = new StringDecoder('utf8');
  #partial = '';
  #afterReturn = false;
  #prompt;
  #onAnswer;
  #listeners = {
    data: (chunk) => this.write(chunk),
    end: () => this.#end(),
    error: (error) => this.emit('error', error),
  };

  constructor(input, output) {
    super();
    const options = input?.input ? input : { input, output };
    if (typeof options.input?.on !== 'function')
      throw invalidType('input', 'a readable stream', options.input);
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? '> ';
    for (const [event, listener] of Object.entries(this.#listeners)) this.input.on(event, listener);
    options.signal?.addEventListener('abort', () => this.close(), { once: true });
    this.input.resume();
  }

  write(chunk) {
    let text = typeof chunk === 'string' ? chunk : this.#decoder.write(chunk);
    if (text === '') return;
    if (this.#afterReturn && text[0] === '\n') text = text.slice(1);
    this.#afterReturn = text.endsWith('\r');
    const lines = text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) {
      const onAnswer = this.#onAnswer;
      this.#onAnswer = undefined;
      if (onAnswer) onAnswer(line);
      else this.emit('line', line);
    }
  }

  #end() {
    const last = this.#partial + this.#decoder.end();
    if (last !== '') this.emit('line', last);
    this.close();
  }

  question(query, options, callback = options) {
    if (this.closed) throw codedError(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
    this.output?.write(query);
    this.#onAnswer = callback;
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    this.output?.write(this.#prompt);
  }

  pause() {
    this.input.pause();
    this.emit('pause');
    return this;
  }

  resume() {
    this.input.resume();
    this.emit('resume');
    return this;
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.input.pause();
    for (const [event, listener] of Object.entries(this.#listeners))
      this.input.off(event, listener);
    this.emit('close');
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    let lines = [];
    let index = 0;
    let failure;
    let wake;
    const notify = () => wake?.();
    this.on('line', (line) => {
      if (lines.push(line) === BACKLOG) this.input.pause();
      if (lines.length === 1) notify();
    });
    this.on('error', (error) => notify((failure = error)));
    this.on('close', notify);

    const next = () => {
      if (index < lines.length) return Promise.resolve({ value: lines[index++], done: false });
      if (failure) return Promise.reject(failure);
      if (this.closed) return Promise.resolve({ value: undefined, done: true });
      [lines, index] = [[], 0];
      this.input.resume();
      return new Promise((resolve) => (wake = resolve)).then(next);
    };
    const stop = async () => {
      this.close();
      return { value: undefined, done: true };
    };
    return {
      next,
      return: stop,
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }
}

function control(stream, sequence, callback) {
  return stream?.write(`\x1b[${sequence}`, callback) ?? true;
}

module.exports = {
  Interface,
  createInterface: (input, output) => new Interface(input, output),
  clearLine: (stream, direction, callback) =>
    control(stream, `${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`, callback),
  clearScreenDown: (stream, callback) => control(stream, '0J', callback),
  cursorTo: (stream, x, y) =>
    control(stream, typeof y === 'number' ? `${y + 1};${x + 1}H` : `${x + 1}G`),
  get promises() {
    return require('readline/promises');
  },
};
