// The npm package's start-up times, as JSON in milliseconds: figures.mjs PEERS_FOLDER node|browser
import { openPage } from './page.mjs';

/** This crosses to the page as text. */
async function measure({ Sandbox }) {
  async function echo(sandbox) {
    const { stdout, stderr } = await sandbox.run('echo 1');
    if (stdout !== '1\n') throw new Error(stderr);
    return sandbox;
  }
  const start = async () => echo(await Sandbox.create());
  async function each(count, work) {
    const began = performance.now();
    await work(Array.from({ length: count }));
    return (performance.now() - began) / count;
  }
  const inTurn = (work) => async (turns) => {
    for (const _ of turns) await work();
  };

  let first;
  return {
    'loading, compiling and the first result': await each(1, async () => (first = await start())),
    'a further `echo` in one sandbox': await each(
      1000,
      inTurn(() => echo(first)),
    ),
    'a new sandbox and `echo`, each of 20 in a row with none closed': await each(20, inTurn(start)),
    'the same, each of 20 at once': await each(20, (turns) => Promise.all(turns.map(start))),
  };
}

const [peers, host] = process.argv.slice(2);
if (host === 'node') {
  console.log(JSON.stringify(await measure(await import('../../web/dist/node.js'))));
} else {
  const { page, close } = await openPage(peers);
  console.log(JSON.stringify(await page.evaluate(`import('/amla/browser.js').then(${measure})`)));
  await close();
}
