// How each engine is driven from JavaScript, in Node or in a page: as engines.py, but an engine also
// gets its own module and the job's files.

const PLENTY = 2 ** 30;
const NOTE = 'words that make this 100 bytes up';

let records;
const TOOLS = {
  look: ({ n }) => ({ n }),
  soon: async ({ n }) => ({ n }),
  later: ({ n }) => new Promise((resolve) => setTimeout(resolve, 1, { n })),
  records: () =>
    (records ??= Array.from({ length: 1e5 }, (_, id) => {
      return { id, name: `user-${id}`, score: id / 8, note: NOTE };
    })),
  document: () => 'A line of text that ends in a line feed\n'.repeat(250_000),
};
const TAKES_N = { type: 'object', properties: { n: { type: 'integer' } } };

const callTool = ([name, , n]) => JSON.stringify(TOOLS[name]({ n: Number(n) })) + '\n';

function checked(result) {
  if (result.exitCode) throw new Error(result.stderr || result.error);
  return result.stdout;
}

export async function amla({ Sandbox }, job, files) {
  const tools = job.tools.map((name) => [name, { run: TOOLS[name], parameters: TAKES_N }]);
  const limits = job.create ? {} : { timeout: 120, memory: 2 * PLENTY, toolCalls: PLENTY };
  const sandbox = await Sandbox.create({ tools: Object.fromEntries(tools), limits });
  await Promise.all(files.map(([name, data]) => sandbox.fs.write(name, data)));
  return {
    run: async () => checked(await sandbox.run(job.script, { language: job.language })),
    close: () => sandbox.close(),
  };
}

const JUST_BASH_LIMITS = `CommandCount LoopIterations AwkIterations SedIterations JqIterations
  QueryElements WorkUnits LiveBytes InputBytes FileSystemBytes StringLength ArrayElements OutputSize`;
const executionLimits = Object.fromEntries(
  JUST_BASH_LIMITS.split(/\s+/).map((name) => [`max${name}`, 2 * PLENTY - 1]),
);

export function justBash({ Bash, defineCommand }, job, files) {
  const tool = async (words) => ({ stdout: callTool(words), stderr: '', exitCode: 0 });
  const shell = new Bash({
    files: Object.fromEntries(files.map(([name, data]) => [`/tmp/${name}`, data])),
    cwd: '/tmp',
    executionLimits,
    customCommands: job.tools.length > 0 ? [defineCommand('tool', tool)] : [],
  });
  return { run: async () => checked(await shell.exec(job.script)) };
}

export const BASHKIT_OPTIONS = {
  maxCommands: PLENTY,
  maxLoopIterations: PLENTY,
  maxMemory: 2 * PLENTY,
  timeoutMs: 120e3,
  cwd: '/tmp',
};

export async function bashkitWasm({ Bash, initBashkit }, job, files) {
  await initBashkit();
  const customBuiltins = job.tools.length > 0 ? { tool: ({ argv }) => callTool(argv) } : {};
  const shell = new Bash({ ...BASHKIT_OPTIONS, profile: 'interactive', customBuiltins });
  for (const [name, data] of files) shell.writeFileBytes(`/tmp/${name}`, data);
  return { run: () => checked(shell.executeSync(job.script)), close: () => shell.free() };
}
