// Sandboxes that are made in a burst share workers. None of them may be able to tell.
import { checker, inChromium, inNode } from './hosts.js';

const check = checker(inNode(), inChromium());

check(
  'more sandboxes than a page has memories for each keep their own state',
  async ({ Replay, Sandbox }) => {
    const recorded = await Sandbox.create({ record: true });
    await recorded.run('touch early');
    await recorded.run('touch late');
    const player = await Replay.open(await recorded.recording());
    await player.seek(player.events.findIndex(({ type }) => type === 'end') + 1);
    const options = { tools: { pay: () => 1 }, capabilities: [{ method: 'pay', max_calls: 1 }] };
    const all = await Promise.all(Array.from({ length: 80 }, () => Sandbox.create(options)));
    for (const [n, sandbox] of all.entries()) await sandbox.run(`n=${n}; touch $n; tool pay`);
    const wrong = [];
    for (const [n, sandbox] of all.entries()) {
      const { stdout } = await sandbox.run('tool pay; echo $? $n *');
      if (stdout !== `77 ${n} ${n}\n` || sandbox.audit.length !== 7) wrong.push(stdout);
      sandbox.close();
    }
    const seen = [wrong, await player.fs.list(), await recorded.fs.list()];
    player.close();
    recorded.close();
    return seen;
  },
  [[], ['early'], ['early', 'late']],
);

check(
  'a sandbox that computes, waits or is closed holds up no other',
  async ({ Sandbox }) => {
    /** @type {any[]} */
    const all = [];
    const tools = { next: async (/** @type {any} */ { n }) => ask(Number(n)) };
    /** @param {number} n @returns {Promise<string>} */
    const ask = async (n) => {
      const further = n < all.length - 1 ? `$(tool next --n ${n + 1} | jq -r .)` : '';
      return (await all[n].run(`echo $(cat name) ${further}`)).stdout.trim();
    };
    const limits = { timeout: 100 };
    all.push(...(await Promise.all([...'abcdef'].map(() => Sandbox.create({ tools, limits })))));
    await Promise.all(all.map((sandbox, n) => sandbox.fs.write('name', 'abcdef'[n])));
    const spinning = all[0].run('while :; do :; done').catch(String);
    const seen = [await ask(3)];
    const busy = all[1].run('echo; sleep 100', { onOutput: () => all[1].close() });
    seen.push(await busy.catch(String));
    all[0].close();
    seen.push(await spinning, await ask(2));
    for (const sandbox of all) sandbox.close();
    return seen;
  },
  [
    'd e f',
    'SandboxError: the sandbox is closed',
    'SandboxError: the sandbox is closed',
    'c d e f',
  ],
);
