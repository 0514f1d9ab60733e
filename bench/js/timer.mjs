// The Timer of worker.py, for Node and for a page.

export class Timer {
  #make;
  #creates;
  #clock;
  #ready;

  /** `make` gives a sandbox: `{ run, close }`. `clock` gives milliseconds. */
  static async open(make, creates, clock = () => performance.now()) {
    const timer = new Timer();
    timer.#make = make;
    timer.#creates = creates;
    timer.#clock = clock;
    timer.#ready = await make(); // The first time, this loads and compiles.
    if (creates) timer.#takeReady().close?.();
    return timer;
  }

  async sample(seconds) {
    const end = performance.now() + seconds * 1000;
    const runs = [];
    do runs.push(await this.#runOnce());
    while (performance.now() < end);
    if (runs.some(({ output }) => output !== runs[0].output)) {
      throw new Error('the output changed from one run to the next');
    }
    return runs.sort((a, b) => a.seconds - b.seconds)[runs.length >> 1];
  }

  #takeReady() {
    const ready = this.#ready;
    this.#ready = undefined;
    return ready;
  }

  async #runOnce() {
    let start = this.#clock();
    const sandbox = this.#takeReady() ?? (await this.#make());
    if (!this.#creates) start = this.#clock();
    try {
      return { output: await sandbox.run(), seconds: (this.#clock() - start) / 1000 };
    } finally {
      sandbox.close?.();
    }
  }
}
