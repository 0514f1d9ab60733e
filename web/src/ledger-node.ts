// A ledger in a file, the same as Python's.
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SandboxError } from './errors.js';
import type { Ledger } from './ledger.js';

const VERSION = 1;
const APPLICATION_ID = Buffer.from('AMLL').readUint32BE();
const SQLITE_BUSY = 5;
const PATIENCE_MS = 30_000;

/** For several processes on one machine, and across restarts. It needs Node 22.13 or later. */
export class SQLiteLedger implements Ledger {
  readonly #database: any;

  constructor(readonly path: string) {
    const sqlite: any = process.getBuiltinModule?.('node:sqlite');
    if (!sqlite) throw new SandboxError('SQLiteLedger needs node:sqlite, of Node 22.13 or later');
    try {
      // Only a new file: closing an old one would drop this process's locks on it.
      closeSync(openSync(path, 'wx', 0o600));
    } catch (error) {
      if ((error as { code: string }).code !== 'EEXIST') throw error;
    }
    this.#database = new sqlite.DatabaseSync(path);
  }

  async begin(): Promise<void> {
    for (const end = Date.now() + PATIENCE_MS; ; await sleep(2)) {
      try {
        this.#database.exec('BEGIN EXCLUSIVE');
        break;
      } catch (error) {
        const isBusy = ((error as { errcode: number }).errcode & 0xff) === SQLITE_BUSY;
        if (!isBusy || Date.now() > end) throw error;
      }
    }
    try {
      this.#checkFormat();
    } catch (error) {
      this.end(false);
      throw error;
    }
  }

  get(key: string): bigint {
    const query = this.#database.prepare('SELECT count FROM counts WHERE key = ?');
    query.setReadBigInts(true);
    return BigInt(query.get(key)?.count ?? 0);
  }

  set(key: string, count: bigint): void {
    if (count) this.#database.prepare('REPLACE INTO counts VALUES (?, ?)').run(key, count);
    else this.#database.prepare('DELETE FROM counts WHERE key = ?').run(key);
  }

  end(commit: boolean): void {
    this.#database.exec(commit ? 'COMMIT' : 'ROLLBACK');
  }

  close(): void {
    this.#database.close();
  }

  #checkFormat(): void {
    const {
      application_id: application,
      user_version: version,
      tables,
    } = this.#database
      .prepare(
        'SELECT *, (SELECT count(*) FROM sqlite_master) AS tables FROM pragma_application_id, pragma_user_version',
      )
      .get();
    if (!application && !tables) {
      this.#database
        .exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${VERSION};
        CREATE TABLE counts (key TEXT PRIMARY KEY, count) WITHOUT ROWID`);
    } else if (application !== APPLICATION_ID || version > VERSION) {
      throw new SandboxError(`${this.path} is another program's database, or a newer release's`);
    }
  }
}
