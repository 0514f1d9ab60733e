// What the visitor does to the sandbox, one thing at a time, and the panels that show it.
import type { AuditEntry, ToolRequest } from 'amla-sandbox';
import { AuditView } from './audit-view.js';
import { formatValue, summarize } from './calls.js';
import { ask } from './dialog.js';
import { byId, bytesOf, count, formatSize, make, messageOf, setStatus } from './dom.js';
import type { Dropped } from './drop.js';
import type { Example, ScriptLanguage } from './examples.js';
import { makeSalesCsv } from './samples.js';
import { Session } from './session.js';
import { complete } from './shell-lines.js';
import { store, type Stored } from './store.js';
import { Terminal } from './terminal.js';
import { FileTree } from './tree.js';
import { showFile } from './viewer.js';

const SALES = '/workspace/sales.csv';
const SALES_SIZE = 50e6;

export class Workbench {
  readonly session = new Session({
    onAudit: (entry, json) => this.#takeEntry(entry, json),
    onAsk: (request) => this.#ask(request),
  });
  readonly #tree = new FileTree(byId('files'));
  readonly #audit: AuditView;
  readonly #terminal: Terminal;
  #queue: Promise<unknown> = Promise.resolve();
  /** It is aborted to stop the run in progress, and once that has ended. */
  #running = new AbortController();
  #isScriptPending = false;
  #folder = '/workspace';
  #bytesIn = 0;

  constructor(stored: Partial<Stored>) {
    this.#audit = new AuditView(stored.audit);
    this.#terminal = new Terminal(
      {
        run: (entry, signal) =>
          this.#act(async () => signal.aborted || this.#run(entry, 'shell', true)),
        interrupt: () => this.#running.abort(),
        complete: (line) => complete(line, this.session.sandbox.fs, this.#folder),
      },
      stored.terminal,
    );
    byId('stop').onclick = () => this.#terminal.interrupt();
  }

  get policy(): string {
    return this.session.policy;
  }

  async start(snapshot: Stored['sandbox'] | undefined): Promise<void> {
    try {
      await this.session.open(snapshot);
    } catch (error) {
      if (!snapshot) throw error;
      store.stop(`your earlier sandbox is kept, but did not open (${messageOf(error)})`);
      await this.session.open();
    }
    this.#reportLosses();
    await this.#refresh();
  }

  async runScript({ code, language, needsSales }: Example): Promise<void> {
    if (this.#isScriptPending) return;
    this.#isScriptPending = true;
    await this.#act(async () => {
      if (needsSales && !(await this.session.sandbox.fs.exists(SALES))) {
        setStatus('Making sales.csv…');
        await this.#write(SALES, await makeSalesCsv(SALES_SIZE));
      }
      this.#terminal.output.writeLine(`▶ script (${language})`, 'note');
      byId('terminal').scrollIntoView({ block: 'nearest' });
      await this.#run(code, language, false);
    });
    this.#isScriptPending = false;
  }

  addFiles(files: Iterable<Dropped> | AsyncIterable<Dropped>): Promise<void> {
    return this.#act(async () => {
      let [added, failed, choice] = [0, 0, ''];
      for await (const [path, file] of files) {
        try {
          if (await this.session.sandbox.fs.exists(path)) {
            const choices = ['Keep', 'Keep all', 'Replace', 'Replace all'];
            const question = { title: 'Replace this file?', body: [`${path} exists.`], choices };
            if (!choice.endsWith('all')) choice = await ask(question);
            if (choice.startsWith('Keep')) continue;
          }
          await this.#write(path, await bytesOf(file));
          added++;
        } catch (error) {
          failed++;
          this.#terminal.output.writeLine(`${path} was not added: ${messageOf(error)}`, 'stderr');
        }
      }
      const failures = failed > 0 ? `; ${failed} failed, as the terminal shows` : '';
      setStatus(`Added ${count(added, 'file')}${failures}`, failed > 0);
    });
  }

  /** A sandbox's authority never widens, so its state moves to a new one. */
  async applyPolicy(policy: string): Promise<void> {
    await this.#inTurn(() => this.session.renew(policy));
    await this.#act(async () => this.#reportLosses());
    setStatus('The new policy applies. Files, variables and labels are as they were.');
  }

  recording(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#inTurn(() => this.session.sandbox.recording());
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const outcome = this.#queue.then(work);
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  /** For work that changes the sandbox. It reports its own failure. */
  #act(work: () => Promise<unknown>): Promise<void> {
    return this.#inTurn(async () => {
      this.#terminal.setBusy(true);
      store.put('sandbox', () => this.#inTurn(() => this.session.snapshot()));
      try {
        await work();
      } catch (error) {
        this.#terminal.output.writeLine(messageOf(error), 'stderr');
        setStatus(messageOf(error), true);
      }
      await this.#refresh();
      this.#terminal.setBusy(false);
    });
  }

  async #refresh(): Promise<void> {
    const { fs, labels } = this.session.sandbox;
    // A folder that has been removed has no name.
    this.#folder = await fs.currentFolder().catch(() => this.#folder);
    this.#terminal.setFolder(this.#folder);
    byId('labels').textContent = labels.size > 0 ? `Labels: ${[...labels].join(', ')}` : '';
    await this.#tree.show(fs);
  }

  #reportLosses(): void {
    for (const line of this.session.sandbox.lost) {
      this.#terminal.output.writeLine(`Not carried over: ${line}`, 'note');
    }
  }

  async #ask({ method, params, reasons }: ToolRequest) {
    const all = make(
      'details',
      '',
      make('summary', '', 'All of the arguments'),
      make('pre', '', formatValue(params, 2)),
    );
    const choice = await ask({
      title: 'A rule stopped this call. Allow it?',
      body: [
        make('pre', '', `${method} ${summarize(params)}`),
        ...reasons.map((reason) => make('p', '', reason)),
        all,
      ],
      choices: ['Refuse', 'Allow', 'Stop the script'],
      signal: this.#running.signal,
    });
    if (choice === 'Stop the script') this.#running.abort();
    return { allow: choice === 'Allow', by: 'the visitor' };
  }

  #takeEntry(entry: AuditEntry, json: string): void {
    this.#audit.add(json);
    if (entry.type === 'tool_result') this.#countIn(entry.data.size);
  }

  #countIn(size: number): void {
    this.#bytesIn += size;
    byId('bytes-in').textContent = formatSize(this.#bytesIn);
  }

  async #write(path: string, data: Uint8Array): Promise<void> {
    await this.session.withRoom(({ fs }) => fs.write(path, data));
    this.#countIn(data.length);
  }

  async #run(code: string, language: ScriptLanguage, interactive: boolean): Promise<void> {
    const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
    const stop = byId<HTMLButtonElement>('stop');
    const { signal } = (this.#running = new AbortController());
    const began = performance.now();
    let size = 0;
    const onOutput = (stream: 'stdout' | 'stderr', data: Uint8Array) => {
      size += data.length;
      this.#terminal.output.write(decoders[stream].decode(data, { stream: true }), stream);
    };
    setStatus('Running…');
    stop.disabled = false;
    try {
      const options = { language, interactive, onOutput, signal };
      const result = await this.session.withRoom((sandbox) => sandbox.run(code, options));
      this.session.hasRun = true;
      const took = Math.round(performance.now() - began);
      const ending = result.limit ? `Stopped (${result.limit})` : `Exit code ${result.exitCode}`;
      byId('bytes-out').textContent = formatSize(size);
      setStatus(`${ending} · ${took} ms`, !result.success);
      const shown = result.attachments.at(-1);
      if (shown) showFile(shown.name, shown.data.slice());
    } finally {
      this.#running.abort();
      if (document.activeElement === stop) byId('run').focus();
      stop.disabled = true;
    }
  }
}
