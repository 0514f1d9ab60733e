// A worker's life: it serves one sandbox after another.
import { Limit } from './abi.js';
import type { Bytes } from './bytes.js';
import { HostFailure } from './errors.js';
import { isStackOverflow } from './guest.js';
import { readImage } from './host.js';
import type { Post, Request, ToWorker } from './protocol.js';
import { Session } from './session.js';

/** Returns the handler of the worker's messages. */
export function serve(post: Post): (message: ToWorker) => void {
  let newSession: () => Session;
  let session: Session | undefined;

  function answer(to: Session, { method, args }: Request): void {
    try {
      const value = (to[method] as (...args: unknown[]) => unknown)(...args);
      post({ type: 'reply', value }, value instanceof Uint8Array ? [(value as Bytes).buffer] : []);
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
      post({ type: 'failure', failure: error });
    }
  }

  function work(request?: Request): void {
    if (!session) return;
    try {
      if (request) answer(session, request);
      session.advance();
      post({ type: 'idle' });
    } catch (error) {
      session = undefined;
      const limit = isStackOverflow(error) ? Limit.recursion : Limit.crash;
      post({ type: 'broken', limit, cause: String(error) });
    }
  }

  return (message) => {
    if (message.type === 'request') return work(message);
    if (message.type === 'boot') {
      const { modules, jsStack } = message;
      const image = readImage(modules);
      newSession = () => new Session(modules, image, jsStack, post, () => work());
    }
    session?.dispose();
    session = newSession();
    post({ type: 'ready' });
  };
}
