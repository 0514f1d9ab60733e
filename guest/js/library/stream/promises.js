const { whenAborted } = require('internal/event_target');
const { isStandardOutput, prematureClose } = require('internal/stream_base');
const { Readable } = require('internal/stream_readable');

const isStream = (value) => typeof value?.on === 'function';

function finished(stream, { readable = true, writable = true, signal } = {}) {
  return new Promise((resolve, reject) => {
    let awaitsEnd = readable && typeof stream.read === 'function' && !stream.readableEnded;
    let awaitsFinish = writable && typeof stream.write === 'function' && !stream.writableFinished;
    const check = () => {
      if (stream.errored) reject(stream.errored);
      else if (!awaitsEnd && !awaitsFinish) resolve();
      else if (stream.closed) reject(prematureClose());
    };
    stream.on('end', () => check((awaitsEnd = false)));
    stream.on('finish', () => check((awaitsFinish = false)));
    stream.on('close', check);
    stream.on('error', reject);
    whenAborted(signal, reject);
    check();
  });
}

// A stage is a stream, or a function from one iterable to the next; the first may be an iterable.
async function pipeline(...values) {
  const last = values.at(-1);
  const hasOptions = typeof last === 'object' && !isStream(last) && !Array.isArray(last);
  const { signal, end = true } = hasOptions ? values.pop() : {};
  const stages = values.length === 1 ? values[0] : values;
  const streams = [];
  const waits = [];
  let flow;
  const watch = (stream, sides) => {
    streams.push(stream);
    waits.push(finished(stream, sides));
    return stream;
  };

  stages.forEach((stage, i) => {
    const isLast = i === stages.length - 1;
    if (!isStream(stage)) {
      const source = i === 0 ? [] : [flow];
      flow = typeof stage === 'function' ? stage(...source, { signal }) : stage;
      if (isLast && !flow?.then) waits.push(finished(Readable.from(flow).resume()));
    } else if (i === 0) {
      flow = watch(stage, { writable: false });
    } else {
      if (!isStream(flow)) flow = watch(Readable.from(flow));
      const staysOpen = isLast && (!end || isStandardOutput(stage));
      flow = flow.pipe(stage, { end: !staysOpen });
      if (!staysOpen) watch(stage, { readable: !isLast });
    }
  });

  const aborted = new Promise((resolve, reject) => whenAborted(signal, reject));
  const streamsDone = Promise.all(waits).then(() => undefined);
  // A last function sees the streams' errors as it reads, and may stop before their end.
  if (flow?.then) streamsDone.catch((error) => streams.forEach((stream) => stream.destroy(error)));
  try {
    return await Promise.race([flow?.then ? flow : streamsDone, aborted]);
  } catch (error) {
    for (const stream of streams) stream.destroy(error);
    throw error;
  }
}

module.exports = { finished, pipeline };
