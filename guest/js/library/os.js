// The sandbox shows nothing of its host, so these describe the sandbox.

const { refuse } = require('internal/checks');

const homedir = () => process.env.HOME ?? '/workspace';

Object.assign(exports, {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { signals: { SIGHUP: 1, SIGINT: 2, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 } },
  homedir,
  tmpdir: () => process.env.TMPDIR?.replace(/(.)\/$/, '$1') || '/tmp',
  platform: () => process.platform,
  arch: () => process.arch,
  machine: () => 'wasm32',
  type: () => 'Linux',
  hostname: () => 'sandbox',
  endianness: () => 'LE',
  uptime: () => process.uptime(),
  availableParallelism: () => 1,
  cpus: () => [
    { model: 'WebAssembly', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } },
  ],
  networkInterfaces: () => ({}),
  userInfo: () => ({
    uid: 1000,
    gid: 1000,
    username: process.env.USER ?? 'agent',
    homedir: homedir(),
    shell: '/bin/bash',
  }),
});
refuse(
  exports,
  'os',
  'totalmem freemem loadavg release version',
  'the host is hidden from scripts',
);
