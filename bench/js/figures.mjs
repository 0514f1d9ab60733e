// The npm package's own times, as JSON in milliseconds: figures.mjs PEERS_FOLDER node|browser
import { openPage } from './page.mjs';

/** This crosses to the page as text. */
async function measure({ Sandbox }) {
  const tools = { look: ({ n }) => ({ n }) };
  const CALLS = 1000;
  const SCRIPTS = {
    echo: ['echo 1', 'shell'],
    python: ['print(1)', 'python'],
    shellCalls: [`for i in {1..${CALLS}}; do tool look --n 1; done | tail -1 | jq .n`, 'shell'],
    pythonCalls: [`print(min(look(n=n + 1)["n"] for n in range(${CALLS})))`, 'python'],
  };
  async function run(sandbox, name = 'echo') {
    const [script, language] = SCRIPTS[name];
    const { stdout, stderr } = await sandbox.run(script, { language });
    if (stdout !== '1\n') throw new Error(stderr);
    return sandbox;
  }
  const start = async (name) => run(await Sandbox.create({ tools }), name);
  async function time(work) {
    const began = performance.now();
    await work();
    return performance.now() - began;
  }
  /** The median of the best of five rounds. A round times `batch` turns together, `count` times. */
  async function best(count, batch, work, pause) {
    const medians = [];
    while (medians.length < 5) {
      const times = [];
      while (times.length < count) {
        await pause?.();
        times.push(await time(() => inTurn(batch, work)));
      }
      medians.push(times.sort((a, b) => a - b)[count >> 1] / batch);
    }
    return Math.min(...medians);
  }
  async function inTurn(count, work) {
    for (let turn = 0; turn < count; turn++) await work();
  }
  const once = (name) => async () => (await start(name)).close();
  const sleep = () => new Promise((resolve) => setTimeout(resolve, 5));
  const twenty = () => Promise.all(Array.from({ length: 20 }, () => start()));

  let first;
  return {
    'loading, compiling and the first result': await time(async () => (first = await start())),
    'a further `echo` in one sandbox': await best(51, 20, () => run(first)),
    'a new sandbox, `echo` and `close`': await best(51, 20, once()),
    'the same, after 5 ms of rest': await best(15, 1, once(), sleep),
    'a tool call from the shell': (await best(5, 1, () => run(first, 'shellCalls'))) / CALLS,
    "Python's first result": await time(() => run(first, 'python')),
    'a further line of Python': await best(51, 20, () => run(first, 'python')),
    'a tool call from Python': (await best(5, 1, () => run(first, 'pythonCalls'))) / CALLS,
    'a new sandbox, a line of Python and `close`': await best(21, 1, once('python')),
    'a new sandbox and `echo`, each of 20 in a row with none closed':
      (await time(() => inTurn(20, start))) / 20,
    'the same, each of 20 at once': (await time(twenty)) / 20,
  };
}

async function inPage(peers, isolated) {
  const { page, close } = await openPage(peers, { isolated });
  return page.evaluate(`import('/amla/browser.js').then(${measure})`).finally(close);
}

const [peers, host] = process.argv.slice(2);
if (host === 'node') {
  console.log(JSON.stringify(await measure(await import('../../web/dist/node.js'))));
} else {
  const figures = await inPage(peers, true);
  const unshared = await inPage(peers, false);
  for (const what of ['a new sandbox, `echo` and `close`', 'a tool call from the shell']) {
    figures[`${what}, in a page that is not cross-origin isolated`] = unshared[what];
  }
  console.log(JSON.stringify(figures));
}
