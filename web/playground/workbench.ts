// The live sandbox, and the panels that show it.
import { Sandbox, type AuditEntry, type ExecutionResult, type Language } from 'amla-sandbox';
import { AuditView } from './audit-view.js';
import { byId, formatSize, messageOf, setStatus } from './dom.js';
import type { Dropped } from './drop.js';
import { FILES, makeSalesCsv, TOOLS } from './samples.js';
import { Console } from './terminal.js';
import { FileTree } from './tree.js';

const LIMITS = { timeout: 10 };
const SALES_SIZE = 50e6;
const ARCHIVE = '/tmp/.workspace.tar';

function check(result: ExecutionResult): void {
  if (!result.success) throw new Error(`the files could not be carried over: ${result.stderr}`);
}

export class Workbench {
  readonly #audit = new AuditView();
  readonly #tree = new FileTree(byId('files'));
  readonly #console = new Console(
    byId('terminal'),
    (line) => this.#attempt(() => this.#run(line, 'shell')),
    () => this.stop(),
  );
  #sandbox!: Sandbox;
  #bytesIn = 0;

  async start(policy: string): Promise<void> {
    this.#sandbox = await this.#create(policy);
    for (const [path, text] of Object.entries(FILES)) await this.#sandbox.fs.write(path, text);
    await this.#tree.show(this.#sandbox.fs);
    await this.#console.occupy(async () =>
      this.#console.writeLine(
        'Try: tool --list, or tool get_weather --city Oslo | jq .temp',
        'note',
      ),
    );
  }

  runScript(code: string, language: Language, needsSales: boolean): Promise<void> {
    const work = async () => {
      if (needsSales && !(await this.#sandbox.fs.exists('sales.csv'))) {
        setStatus('Making sales.csv…');
        await this.#write('sales.csv', await makeSalesCsv(SALES_SIZE));
      }
      this.#console.writeLine(`▶ script (${language})`, 'note');
      await this.#run(code, language);
    };
    return this.#console.occupy(() => this.#attempt(work));
  }

  stop(): void {
    this.#sandbox.cancel();
  }

  addFiles(files: Iterable<Dropped> | AsyncIterable<Dropped>): Promise<void> {
    const work = async () => {
      let count = 0;
      for await (const [path, file] of files) {
        await this.#write(path, new Uint8Array(await file.arrayBuffer()));
        count++;
      }
      setStatus(`Added ${count} ${count === 1 ? 'file' : 'files'}`);
    };
    return this.#console.occupy(() => this.#attempt(work));
  }

  /** A sandbox's authority never widens, so this makes a new one. If it fails, the old one stays. */
  applyPolicy(policy: string): Promise<void> {
    return this.#console.occupy(async () => {
      const next = await this.#create(policy);
      try {
        check(await this.#sandbox.run(`tar -cf ${ARCHIVE} -C /workspace .`, { language: 'shell' }));
        const stdin = await this.#sandbox.fs.read(ARCHIVE);
        check(await next.run('tar -xf -', { language: 'shell', stdin }));
      } catch (error) {
        next.close();
        await this.#sandbox.fs.remove(ARCHIVE).catch(() => {});
        throw error;
      }
      this.#sandbox.close();
      this.#sandbox = next;
      await this.#tree.show(next.fs);
      this.#audit.addRow({ tone: 'info', tag: 'policy', text: 'a new policy applies' });
      setStatus('New sandbox: same files; fresh variables, budgets and recording');
    });
  }

  recording(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#sandbox.recording();
  }

  #create(policy: string): Promise<Sandbox> {
    return Sandbox.create({
      tools: TOOLS,
      capabilities: JSON.parse(policy),
      limits: LIMITS,
      record: true,
      onAudit: (entry) => this.#takeEntry(entry),
    });
  }

  #takeEntry(entry: AuditEntry): void {
    this.#audit.add(entry);
    if (entry.type === 'tool_result') this.#countIn(entry.data.size);
  }

  #countIn(size: number): void {
    this.#bytesIn += size;
    byId('bytes-in').textContent = formatSize(this.#bytesIn);
  }

  async #write(path: string, data: Uint8Array): Promise<void> {
    await this.#sandbox.fs.write(path, data);
    this.#countIn(data.length);
  }

  async #attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#console.writeLine(messageOf(error), 'error');
      setStatus(messageOf(error), true);
    }
    await this.#tree.show(this.#sandbox.fs);
  }

  async #run(code: string, language: Language): Promise<void> {
    const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
    const stop = byId<HTMLButtonElement>('stop');
    const began = performance.now();
    let size = 0;
    const onOutput = (stream: 'stdout' | 'stderr', data: Uint8Array) => {
      size += data.length;
      const text = decoders[stream].decode(data, { stream: true });
      this.#console.write(text, stream === 'stderr' ? 'error' : 'plain');
    };
    setStatus('Running…');
    stop.disabled = false;
    try {
      const result = await this.#sandbox.run(code, { language, onOutput });
      const took = Math.round(performance.now() - began);
      const ending = result.limit ? `Stopped (${result.limit})` : `Exit code ${result.exitCode}`;
      byId('bytes-out').textContent = formatSize(size);
      setStatus(`${ending} · ${took} ms`, !result.success);
    } finally {
      if (document.activeElement === stop) byId('run').focus();
      stop.disabled = true;
    }
  }
}
