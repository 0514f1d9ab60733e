import { parentPort } from 'node:worker_threads';
import { serve } from './serve.js';

const port = parentPort!;
const handle = serve((message, transfer) => port.postMessage(message, transfer));
port.on('message', handle);
