// The visitor's sandbox, which a save carries over a reload or a change of policy.
import { Sandbox, type SandboxOptions } from 'amla-sandbox';
import { bytesOf } from './dom.js';
import { FILES, POLICY, TOOLS } from './samples.js';

/** A recording begins with the files that were loaded, so it has room for a full disk and more. */
export const LIMITS = { timeout: 10, recording: 384 << 20 };
const RECORDINGS_KEPT = 5;

export interface Recording {
  title: string;
  data: Blob;
}

export interface Snapshot {
  saved: Blob;
  policy: string;
  recordings: Recording[];
}

type Callbacks = Pick<SandboxOptions, 'onAudit' | 'onAsk'>;

export class Session {
  sandbox!: Sandbox;
  policy = POLICY;
  /** Those of the sandboxes before this one, the latest first. */
  recordings: Recording[] = [];
  /** Whether this sandbox's recording has a run. */
  hasRun = false;
  readonly #callbacks: Callbacks;

  constructor(callbacks: Callbacks) {
    this.#callbacks = callbacks;
  }

  async open(snapshot?: Snapshot): Promise<void> {
    if (!snapshot) {
      this.sandbox = await Sandbox.create({ ...this.#options(POLICY), files: FILES });
      return;
    }
    this.sandbox = await Sandbox.load(
      await bytesOf(snapshot.saved),
      this.#options(snapshot.policy),
    );
    this.policy = snapshot.policy;
    this.recordings = snapshot.recordings;
  }

  async snapshot(): Promise<Snapshot> {
    const { sandbox, policy, recordings } = this;
    const saved = new Blob([await sandbox.save()]);
    if (!this.hasRun) return { saved, policy, recordings };
    const title = `This sandbox, until ${new Date().toLocaleString()}`;
    const latest = { title, data: new Blob([await sandbox.recording()]) };
    return { saved, policy, recordings: [latest, ...recordings].slice(0, RECORDINGS_KEPT) };
  }

  /** Goes on in a new sandbox, with a new recording. If that fails, the old one stays. */
  async renew(policy = this.policy): Promise<void> {
    const old = this.sandbox;
    await this.open({ ...(await this.snapshot()), policy });
    this.hasRun = false;
    old.close();
  }

  /** Does `work` again in a new sandbox if the recording has no room for it. */
  async withRoom<Value>(work: (sandbox: Sandbox) => Promise<Value>): Promise<Value> {
    try {
      return await work(this.sandbox);
    } catch (error) {
      if (!String(error).includes('recording limit')) throw error;
      await this.renew();
      return work(this.sandbox);
    }
  }

  #options(policy: string): SandboxOptions {
    return { tools: TOOLS, policy, limits: LIMITS, record: true, ...this.#callbacks };
  }
}
