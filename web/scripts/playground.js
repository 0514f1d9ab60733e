// Serves the playground: playground.js PORT
import { PLAYGROUND, serve } from './server.js';

try {
  const { url } = await serve(PLAYGROUND, { port: Number(process.argv[2]) });
  console.log(`The playground is at ${url} (Ctrl-C ends it)`);
} catch (error) {
  console.error(`${error}\nChoose another port, as in: make playground PORT=8081`);
  process.exitCode = 1;
}
