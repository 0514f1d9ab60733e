// Times jobs in just-bash, which is installed in the folder given. See worker.py for the protocol.
import { readFileSync, writeSync } from "node:fs";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { Bash, defineCommand } = await import(pathToFileURL(`${process.argv[2]}/index.mjs`));

const limited = `CommandCount LoopIterations AwkIterations SedIterations JqIterations QueryElements
  WorkUnits LiveBytes InputBytes FileSystemBytes StringLength ArrayElements OutputSize`;
const executionLimits = Object.fromEntries(limited.split(/\s+/).map((n) => [`max${n}`, 2 ** 31 - 1]));

const note = "words that make this 100 bytes up";
let records;
const tools = {
  look: (n) => ({ n }),
  records: () =>
    (records ??= Array.from({ length: 1e5 }, (_, id) => ({ id, name: `user-${id}`, score: id / 8, note }))),
};
const tool = defineCommand("tool", async ([name, , value]) => ({
  stdout: JSON.stringify(tools[name](Number(value))) + "\n",
  stderr: "",
  exitCode: 0,
}));

function engine(job) {
  const files = Object.fromEntries(job.files.map((path) => [`/tmp/${basename(path)}`, readFileSync(path)]));
  const shell = new Bash({ files, cwd: "/tmp", executionLimits, customCommands: [tool] });
  return async () => {
    const result = await shell.exec(job.script);
    if (result.exitCode) throw new Error(result.stderr);
    return result.stdout;
  };
}

const say = (message) => writeSync(1, JSON.stringify(message) + "\n");
const wallTime = () => performance.now() / 1e3;
const cpuTime = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

async function measure(job) {
  const clock = job.cpu ? cpuTime : wallTime;
  const prepare = () => (job.create ? () => engine(job)() : engine(job));
  async function timed(run) {
    const start = clock();
    return { output: await run(), seconds: clock() - start };
  }

  const run = prepare();
  say({});
  const first = await timed(run);
  say(first);
  const times = [];
  const end = wallTime() + job.budget;
  while (first.seconds < job.once_past && (times.length < 3 || wallTime() < end)) {
    const { output, seconds } = await timed(prepare());
    if (output !== first.output) throw new Error("the output changed from one run to the next");
    times.push(seconds);
  }
  say({ seconds: times.sort((a, b) => a - b)[times.length >> 1] ?? first.seconds });
}

for await (const line of createInterface({ input: process.stdin })) {
  await measure(JSON.parse(line)).catch((error) => say({ error: String(error).slice(0, 300) }));
}
