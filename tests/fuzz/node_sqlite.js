// Random uses of node:sqlite, from SEED. Each prints a line. With REENTERS, callbacks and cursors
// also use the connection while it is busy, which Node itself does not always survive.
const { DatabaseSync } = require('node:sqlite');

let state = SEED;
function below(count) {
  state = (Math.imul(state, 1103515245) + 12345) >>> 0;
  return Math.floor((state / 2 ** 32) * count);
}
const pick = (...choices) => choices[below(choices.length)];
const several = (most, make) => Array.from({ length: below(most + 1) }, make);

const PARTS = ['a', 'é', '😀', '\ud800', '\0', '"', "'", '\\', '\n', '\x7f', '\ufeff', '%s'];
const text = () => several(4, () => pick(...PARTS)).join('');
const bytes = () => Uint8Array.from(several(4, () => below(256)));
const float = () => new DataView(Uint8Array.from(Array(8), () => below(256)).buffer).getFloat64(0);
// Not any float, which two versions of SQLite may turn into text with different digits.
const number = () => pick(0, -0, -7, 0.1, 2 ** 53, 1e21, NaN, -Infinity, 5e-324, below(1e6) / 64);
// Not the least 64-bit integer, which Node takes for a safe one because its abs() overflows.
const big = () => pick(1n, -1n) * (2n ** pick(0n, 31n, 53n, 63n, 64n) + pick(-1n, 1n));
const odd = () => pick(null, null, null, undefined, true, new Uint16Array([1, 256]), [1], {});
const value = () => pick(text, text, bytes, number, number, big, odd)();

function values() {
  const named = several(2, () => [pick('a', ':a', 'c', '@b', 'b', '?1', '1', ''), value()]);
  return [...(below(4) ? [] : [Object.fromEntries(named)]), ...several(2, value)];
}

const ATOMS = `? ? ? ?2 :a $c @b a b 1 -0.0 1e999 90071992547409931 -9223372036854775807 null '' x''
  x'00ff' char(0,34,92,10) cast(x'ff41c3'as/**/text) cast(x'efbbbf41'as/**/text) zeroblob(2) "a"`;
function expression(depth = 0) {
  if (depth > 1 || below(2)) return pick(...ATOMS.split(/\s+/));
  const [left, right] = [expression(depth + 1), expression(depth + 1)];
  const name = pick('typeof', 'hex', 'trim', 'json', 'f', 'f', 'g');
  return pick(`${name}(${left})`, `${name}(${left})`, `f(${left}, ${right})`, `${left} || ${right}`);
}

function sql() {
  const [one, other] = [expression(), expression()];
  const name = pick('x', '__proto__', '"é\n"', '""', '"1"', 'a');
  const whole = pick(
    `select ${one} as ${name}, ${other} from t`,
    `select ${one}, ${other} as ${name} from t where a is not null;  select 2`,
    `select g(${one}) over (rows 1 preceding) from t`,
    `insert into t values (${pick('?', ':a', '3')}, ${pick('?', '@b', 'f(4)')})`,
    `update t set b = ${one} returning *`,
    pick('begin', 'commit', 'rollback', 'delete from t where a = 1', 'select * from t', ' -- '),
  );
  const at = below(whole.length);
  return below(12) ? whole : whole.slice(0, at) + text() + whole.slice(at + below(3));
}

function shown(_, item) {
  if (typeof item === 'bigint') return `${item}n`;
  if (typeof item === 'number') return Object.is(item, -0) ? '-0' : `${item}`;
  return item instanceof Uint8Array ? `bytes ${item}` : item;
}

let lines = 0;

function session() {
  const options = { readBigInts: !below(3), returnArrays: !below(4) };
  const db = new DatabaseSync(':memory:', options);
  db.exec("create table t(a unique, b); insert into t values (1, 'x'), (2.5, x'01')");
  let [statement, cursor, depth] = [db.prepare('select * from t'), [].values(), 0];
  const seen = [];

  // The results are drawn beforehand, so that what is drawn next does not depend on the query.
  function callback() {
    const [result, kind] = [value(), below(8)];
    return (...given) => {
      seen.push(given);
      if (REENTERS && depth < 3 && !below(2)) act();
      if (kind === 0) throw new RangeError('from the callback');
      return kind < 4 ? given.at(-1) : result;
    };
  }

  function define() {
    const options = { varargs: true, useBigIntArguments: !below(2) };
    db.function('f', options, callback());
    db.aggregate('g', { ...options, start: 0, step: callback(), inverse: callback() });
  }

  const prepare = () => ((statement = db.prepare(sql())), statement);
  const orderly = [
    () => prepare().all(...values()),
    () => prepare().get(...values()),
    () => prepare().run(...values()),
    () => [...prepare().iterate(...values())],
    () => statement.all(...values()),
    () => [statement.sourceSQL, statement.columns(), db.isTransaction],
    () => statement[pick('setReadBigInts', 'setAllowUnknownNamedParameters')](!below(2)),
    () => db.exec(sql()),
    () => db.prepare('select ?').get(float()),
  ];
  const disorderly = [
    define,
    () => (cursor = pick(prepare, () => statement)().iterate(...values())).next(),
    () => cursor.next(),
    () => cursor.return?.(),
    () => statement.expandedSQL,
    () => (below(4) ? db.exec('vacuum') : (db.close(), db.open())),
  ];

  function act() {
    depth++;
    try {
      return pick(...orderly, ...(REENTERS ? disorderly : []))();
    } catch (error) {
      // Any other error is a fault in the module itself.
      const isMeant = error.code || error.message === 'from the callback';
      if (!isMeant || error.message.includes('process has ended')) console.error(error);
      // Where two things are wrong, Node may notice the other one first.
      seen.length = 0;
      return 'refused';
    } finally {
      depth--;
    }
  }

  define();
  for (let i = 0; i < 20; i++, lines++) {
    const result = act();
    console.log(JSON.stringify([result, seen.splice(0)], shown));
    // After an error, Node may leave the statement busy, or give that error again.
    if (result === 'refused' && !REENTERS) break;
  }
  db.close();
}

while (lines < 1000) session();
