// node:sqlite. SQLite itself is in another process: see internal/sqlite_server.js.

const { codedError } = require('internal/errors');
const { refuse } = require('internal/checks');
const { currentServer, encode, decode, sqliteError } = require('internal/sqlite_server');

const DETERMINISTIC = 0x800;
const DIRECT_ONLY = 0x80000;
const FINALIZED = 'statement has been finalized';

const badType = (message) => codedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
const badState = (message) => codedError(Error, 'ERR_INVALID_STATE', message);

function check(value, name, type) {
  if (typeof value !== type) throw badType(`The "${name}" argument must be a ${type}.`);
  return value;
}

function withDefaults(options = {}, defaults) {
  if (Object(options) !== options) throw badType('The "options" argument must be an object.');
  const all = {};
  for (const [name, value] of Object.entries(defaults)) {
    const given = options[name] === undefined ? value : options[name];
    all[name] = check(given, `options.${name}`, typeof value);
  }
  return all;
}

function toLocation(path) {
  const isPath = typeof path === 'string' || path instanceof Uint8Array;
  if (isPath ? path.includes(typeof path === 'string' ? '\0' : 0) : !path?.href) {
    throw badType('The "path" argument must be a string, Uint8Array, or URL without null bytes.');
  }
  const text = path.href ?? require('internal/files').toPath(path, 'path');
  return /^(:memory:$|file:|$)/.test(text) ? text : require('path').resolve(text);
}

// Settings and numbers in a request are text. SQLite reads SQL and names only as far as a NUL.
const field = (value) => encode(typeof value === 'string' ? value.split('\0', 1)[0] : `${+value}`);
const fields = (...values) => values.map(field).join('');

class Connection {
  server = currentServer();
  isOpen = true;
  #id;

  constructor(...settings) {
    this.#id = fields(this.server.ask('open', fields(0, ...settings)));
  }

  get isLive() {
    return this.isOpen && this.server.isRunning;
  }

  ask(operation, encoded = '', whenClosed = 'database is not open') {
    if (this.isLive) return this.server.ask(operation, this.#id + encoded);
    throw badState(this.isOpen ? `${whenClosed}: it closed when its run ended` : whenClosed);
  }
}

const STATEMENT_DEFAULTS = {
  readBigInts: false,
  returnArrays: false,
  allowBareNamedParameters: true,
  allowUnknownNamedParameters: false,
};

class StatementSync {
  #connection;
  #options;
  #sql;
  #names;
  #values = '';

  constructor(connection, sql, options) {
    if (!(connection instanceof Connection)) {
      throw codedError(Error, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
    }
    this.#connection = connection;
    this.#options = options;
    [this.#sql, , this.#names] = connection.ask('describe', fields(sql)) ?? ['', '', []];
  }

  #ask(operation, subject = this.#sql, values = this.#values) {
    if (!subject) throw badState(FINALIZED);
    const request = `s${subject}\0i${+this.#options.readBigInts}\0${values}`;
    return this.#connection.ask(operation, request, FINALIZED);
  }

  #indexOf(key) {
    const index = this.#names.indexOf(key);
    if (index >= 0 || !this.#options.allowBareNamedParameters) return index;
    const [first, second] = this.#names.filter((name) => name?.slice(1) === key);
    if (!second) return first ? this.#names.indexOf(first) : -1;
    throw badState(
      `Cannot create bare named parameter '${key}' because of conflicting names '${first}' and ` +
        `'${second}'.`,
    );
  }

  #bind(given) {
    if (!this.#sql) throw badState(FINALIZED);
    const values = this.#names.map(() => 'n\0');
    const set = (index, value) => {
      values[index] = encode(value);
      if (!values[index]) {
        throw badType(`Provided value cannot be bound to SQLite parameter ${index + 1}.`);
      }
      if (index >= this.#names.length) {
        throw sqliteError('column index out of range', 25, 'column index out of range');
      }
    };
    if (Object(given[0]) === given[0] && !ArrayBuffer.isView(given[0])) {
      for (const [key, value] of Object.entries(given.shift())) {
        const index = this.#indexOf(key);
        if (index >= 0) set(index, value);
        else if (!this.#options.allowUnknownNamedParameters) {
          throw badState(`Unknown named parameter '${key}'`);
        }
      }
    }
    let index = 0;
    for (const value of given) {
      while (this.#names[index] && this.#names[index][0] !== '?') index++;
      set(index++, value);
    }
    this.#values = values.join('');
  }

  #rows([rows, names]) {
    const { readBigInts, returnArrays } = this.#options;
    return rows.map((values) => {
      const row = returnArrays ? values : { __proto__: null };
      for (let i = 0; i < names.length; i++) {
        row[returnArrays ? i : names[i]] = decode(values[i], readBigInts);
      }
      return row;
    });
  }

  all(...values) {
    this.#bind(values);
    return this.#rows(this.#ask('all'));
  }

  get(...values) {
    this.#bind(values);
    return this.#rows(this.#ask('get'))[0];
  }

  run(...values) {
    this.#bind(values);
    const [changes, rowid] = this.#ask('run');
    const number = this.#options.readBigInts ? BigInt : Number;
    return { changes: number(changes), lastInsertRowid: number(rowid) };
  }

  iterate(...values) {
    this.#bind(values);
    let cursor = this.#ask('iterate');
    // The server frees the cursor when it has no more rows, or fails.
    const step = (operation) => {
      const held = cursor;
      cursor = 0;
      const reply = held && this.#ask(operation, held, '');
      if (!reply || reply[0].length === 0) return { __proto__: null, done: true, value: null };
      cursor = held;
      return { __proto__: null, done: false, value: this.#rows(reply)[0] };
    };
    return {
      __proto__: Iterator.prototype,
      next: () => step('next'),
      return: () => step('finish'),
    };
  }

  columns() {
    return this.#ask('describe')[3].map(([column, database, name, table, type]) => {
      return { __proto__: null, column, database, name, table, type };
    });
  }

  get sourceSQL() {
    return this.#ask('describe')[0];
  }

  get expandedSQL() {
    return this.#ask('describe')[1];
  }

  static {
    for (const name of Object.keys(STATEMENT_DEFAULTS)) {
      this.prototype[`set${name[0].toUpperCase()}${name.slice(1)}`] = function (value) {
        if (!this.#sql) throw badState(FINALIZED);
        this.#options[name] = check(value, name, 'boolean');
      };
    }
  }
}

function encodeResult(value) {
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) {
    throw sqliteError('BigInt value is too large for SQLite', 1, 'SQL logic error');
  }
  const encoded = encode(value ?? null);
  if (encoded) return encoded;
  const message =
    value instanceof Promise
      ? 'Asynchronous user-defined functions are not supported'
      : 'Returned JavaScript value cannot be converted to a SQLite value';
  throw sqliteError(message, 1, 'SQL logic error');
}

let askDatabase;

class DatabaseSync {
  #path;
  #options;
  #connection;

  constructor(path, options) {
    this.#path = toLocation(path);
    this.#options = withDefaults(options, {
      open: true,
      readOnly: false,
      timeout: 0,
      enableForeignKeyConstraints: true,
      enableDoubleQuotedStringLiterals: false,
      defensive: true,
      ...STATEMENT_DEFAULTS,
    });
    if (this.#options.open) this.open();
  }

  static {
    askDatabase = (database, ...request) => database.#ask(...request);
  }

  #ask(operation, ...values) {
    if (!this.#connection) throw badState('database is not open');
    return this.#connection.ask(operation, fields(...values));
  }

  open() {
    if (this.isOpen) throw badState('database is already open');
    const options = this.#options;
    this.#connection = new Connection(
      this.#path,
      options.readOnly,
      options.timeout,
      options.enableForeignKeyConstraints,
      options.enableDoubleQuotedStringLiterals,
      options.defensive,
    );
  }

  close() {
    this.#ask('close');
    this.#connection.isOpen = false;
  }

  [Symbol.dispose]() {
    if (this.isOpen) this.close();
  }

  get isOpen() {
    return this.#connection?.isLive ?? false;
  }

  get isTransaction() {
    return this.#ask('state', 'main')[1];
  }

  location(name = 'main') {
    return this.#ask('state', check(name, 'dbName', 'string'))[0] || null;
  }

  exec(sql) {
    this.#ask('exec', check(sql, 'sql', 'string'));
  }

  prepare(sql, options) {
    if (!this.#connection) throw badState('database is not open');
    const settings = withDefaults(options, this.#options);
    return new StatementSync(this.#connection, check(sql, 'sql', 'string'), settings);
  }

  #define(name, given, kind, arity, call) {
    const options = withDefaults(given, {
      deterministic: false,
      directOnly: false,
      useBigIntArguments: false,
      varargs: false,
    });
    const flags = options.deterministic * DETERMINISTIC + options.directOnly * DIRECT_ONLY;
    const { functions } = currentServer();
    const number = functions.size * 2 + options.useBigIntArguments;
    functions.set(number, (method, state, values) => {
      const decoded = values.map((value) => decode(value, options.useBigIntArguments));
      return call(decoded, method, state);
    });
    const count = options.varargs ? -1 : arity;
    this.#ask('function', check(name, 'name', 'string'), count, flags, number, kind);
  }

  function(name, ...rest) {
    const body = check(rest.pop(), 'function', 'function');
    this.#define(name, rest[0], 'scalar', body.length, (values) => encodeResult(body(...values)));
  }

  aggregate(name, options) {
    const { start, step, inverse, result = (total) => total } = options;
    if (start === undefined) {
      throw badType('The "options.start" argument must be a function or a primitive value.');
    }
    const arity =
      Math.max(check(step, 'options.step', 'function').length, inverse?.length ?? 1) - 1;
    const totals = new Map();
    this.#define(
      name,
      options,
      inverse ? 'window' : 'aggregate',
      arity,
      (values, method, state) => {
        if (!totals.has(state)) totals.set(state, typeof start === 'function' ? start() : start);
        const total = totals.get(state);
        if (method === 'final') totals.delete(state);
        if (method === 'final' || method === 'value') return encodeResult(result(total));
        totals.set(state, options[method](total, ...values));
        return '';
      },
    );
  }
}

refuse(
  DatabaseSync.prototype,
  'database',
  'applyChangeset createSession createTagStore deserialize enableDefensive enableLoadExtension ' +
    'loadExtension serialize setAuthorizer',
);

async function backup(database, path, options) {
  const { source, target } = withDefaults(options, { source: 'main', target: 'main' });
  return askDatabase(database, 'backup', toLocation(path), source, target);
}

module.exports = { DatabaseSync, StatementSync, backup, constants: {} };
