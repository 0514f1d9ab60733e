import type { ToWorker } from './protocol.js';
import { serve } from './serve.js';

const handle = serve((message, transfer) => self.postMessage(message, { transfer }));
self.onmessage = (event: MessageEvent<ToWorker>) => handle(event.data);
