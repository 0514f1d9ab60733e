// Times jobs in a peer from npm: node_worker.mjs PEER FOLDER. See worker.py for the protocol.
import { cpSync, readFileSync, readdirSync, rmSync, statSync, writeSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [peer, folder] = process.argv.slice(2);
const { Bash, defineCommand } = await import(pathToFileURL(`${folder}/index.mjs`));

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
const callTool = async ([name, , value]) => ({
  stdout: JSON.stringify(tools[name](Number(value))) + "\n",
  stderr: "",
  exitCode: 0,
});

function checked(result) {
  if (result.exitCode) throw new Error(result.stderr || result.error);
  return result.stdout;
}

function bashkit(job) {
  const root = join(folder, `files-${process.ppid}`);
  rmSync(root, { recursive: true, force: true });
  for (const path of job.files) cpSync(path, join(root, basename(path)), { recursive: true });
  const limits = { maxCommands: 2 ** 30, maxLoopIterations: 2 ** 30, maxMemory: 2 ** 31, timeoutMs: 120e3 };
  const shell = new Bash({ ...limits, cwd: "/tmp", mounts: [{ path: "/tmp", root, writable: true }], allowedMountPaths: [root] });
  return () => checked(shell.executeSync(job.script));
}

function justBash(job) {
  const walk = (path) => (statSync(path).isFile() ? [path] : readdirSync(path).flatMap((name) => walk(join(path, name))));
  const files = Object.fromEntries(
    job.files.flatMap((top) => walk(top).map((path) => [`/tmp/${relative(dirname(top), path)}`, readFileSync(path)])),
  );
  const shell = new Bash({ files, cwd: "/tmp", executionLimits, customCommands: [defineCommand("tool", callTool)] });
  return async () => checked(await shell.exec(job.script));
}

const engine = peer === "just-bash" ? justBash : bashkit;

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
