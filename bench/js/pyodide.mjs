// Times Python in Pyodide: pyodide.mjs FOLDER. python_worker.py describes what is said to it.
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

const { loadPyodide } = await import(pathToFileURL(`${process.argv[2]}/index.mjs`));

let printed = '';
const load = () => loadPyodide({ stdout: (line) => (printed += `${line}\n`) });
// Starting takes seconds, so the scripts share an interpreter, and each has variables of its own.
const shared = await load();

async function sample({ how, setup, script, seconds }) {
  if (how === 'async') return { error: 'it is made only asynchronously, as in the row above' };
  const globals = shared.toPy({ echo: ({ x }) => x });
  shared.runPython(setup, { globals });
  const outputs = new Set();
  const times = [];
  const end = performance.now() + seconds * 1000;
  while (times.length < 3 || performance.now() < end) {
    printed = '';
    const start = performance.now();
    if (how === 'new') (await load()).runPython(script);
    else shared.runPython(script, { globals });
    times.push((performance.now() - start) / 1000);
    outputs.add(printed);
  }
  globals.clear();
  globals.destroy();
  if (outputs.size > 1) return { error: 'the output changed from one run to the next' };
  const mean = times.reduce((sum, time) => sum + time) / times.length;
  return { output: printed, seconds: how === 'again' ? Math.min(...times) : mean };
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await sample(JSON.parse(line)).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(reply));
}
