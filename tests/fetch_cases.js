// Run by test_fetch.py in the sandbox and in Node. U and V are two servers.
const { U, V } = process.env;
const show = async (label, action) => {
  const value = await (async () => action())().catch((error) => `${error.name} thrown`);
  console.log(label, JSON.stringify(value));
};
const echo = async (init, path = '/echo') => (await fetch(U + path, init)).json();
const facts = (r) => [r.status, r.statusText, r.ok, r.redirected, r.type, r.url.replace(U, '')];

await show('get', () => echo(undefined, '/a b/../é?q=é #x'));
await show('facts', async () => facts(await fetch(new URL('/missing#x', U))));
await show('text', async () => (await fetch(`${U}/text.txt`)).text());
await show('bytes', async () =>
  [...new Uint8Array(await (await fetch(`${U}/binary.bin`)).arrayBuffer())].join(),
);
await show('blob', async () => (await (await fetch(`${U}/data.json`)).blob()).type);
await show('zipped', () => echo(undefined, '/zipped'));
await show('head', async () => (await fetch(`${U}/text.txt`, { method: 'head' })).body);
await show('headers', async () => {
  const query = 'header=Set-Cookie:a=1&header=Set-Cookie:b=2&header=X-A:1&header=x-a:2';
  const { headers } = await fetch(`${U}/text.txt?${query}`);
  return [[...headers], headers.getSetCookie(), headers.get('X-A'), headers.get('none')];
});
await show('locked', async () => (await fetch(U)).headers.set('a', 'b'));
for (const body of [
  'é',
  '',
  { a: 1 },
  new URLSearchParams({ a: 'b c' }),
  new Uint8Array([0, 255, 1]).subarray(1),
  Buffer.from('abc'),
  new Blob(['a'], { type: 'a/b' }),
]) {
  await show('post', () => echo({ method: 'post', body, headers: [['X-A', ' 1 ']] }));
}
const form = new FormData();
form.append('a"b', 'one\ntwo');
form.append('file', new Blob([new Uint8Array([255])]), 'é.bin');
form.append('x', 1);
form.append('named', new File(['text'], 'n.txt', { type: 'text/plain' }));
form.append('x', 2);
await show('all', () => form.getAll('x'));
form.set('x', new Blob(['3']));
await show('form', () => echo({ method: 'PUT', body: form }));
await show('round trip', async () =>
  [...(await new Response(form).formData())].map(([k, v]) => [k, v.name ?? v, v.size, v.type]),
);
await show('urlencoded', async () => [
  ...(await new Response(new URLSearchParams('a=1')).formData()),
]);
for (const status of [301, 302, 303, 307, 308]) {
  for (const method of ['POST', 'PUT']) {
    await show(status, () => echo({ method, body: 'a' }, `/redirect?to=e&status=${status}`));
  }
}
for (const to of [U, V]) {
  await show('origin', () =>
    echo({ headers: { Authorization: 'a', 'X-A': 1 } }, `/redirect?to=${to}`),
  );
}
for (const redirect of ['follow', 'manual', 'error', 'other']) {
  await show(redirect, async () => facts(await fetch(`${U}/redirect?to=e`, { redirect })));
}
for (const url of [`${U}/loop`, `${U}/hangup`, '/relative', 'file:///dev/null']) {
  await show('fails', () => fetch(url));
}
await show('data', async () => (await fetch('data:text/plain;base64,w6k=')).text());
await show('data', async () => (await fetch('data:,%C3%A9 a')).text());
await show('get with body', () => fetch(U, { body: 'a' }));
await show('aborted', () => fetch(U, { signal: AbortSignal.abort() }));
await show('timeout', () => fetch(`${U}/slow`, { signal: AbortSignal.timeout(20) }));
await show('twice', async () => {
  const response = await fetch(`${U}/data.json`);
  const copy = response.clone();
  const first = [await response.json(), response.bodyUsed, copy.bodyUsed, await copy.text()];
  return [first, await response.text().catch((error) => error.message)];
});
await show('stream', async () => {
  const reader = (await fetch(`${U}/text.txt`)).body.getReader();
  const chunks = [];
  for await (const chunk of (await fetch(`${U}/text.txt`)).body) chunks.push(chunk);
  return [(await reader.read()).value.length, (await reader.read()).done, chunks[0].length];
});
await show('request', async () => {
  const request = new Request(U, { method: 'PATCH', body: 'a', headers: { 'X-A': 1 } });
  const copy = request.clone();
  return [await (await fetch(request)).json(), await copy.text(), copy.method, copy.redirect];
});
await show('response', async () => {
  const response = Response.json({ a: 1 }, { status: 201 });
  return [facts(response), [...response.headers], await response.text(), facts(Response.error())];
});
await show('status', () => new Response('a', { status: 204 }));
await show('mark', () => new Response('\ufeff{}').json());
await show('bad name', () => new Headers({ 'a b': 1 }));
await show('bad value', () => new Headers({ a: '1\n2' }));
await show('together', () =>
  Promise.all([1, 2, 3].map(async () => (await fetch(`${U}/together`)).text())),
);
console.log(new Headers({ b: '1', a: '2' }), String(form), [...new Headers({ b: 1, a: 2 }).keys()]);
