// Shows a file as an image, a table or text.
import { dsvFormat } from 'd3-dsv';
import { byId, count, download, formatSize, make } from './dom.js';

const BYTES_SHOWN = 200_000;
const ROWS_SHOWN = 500;
const IMAGES = /^(png|jpe?g|gif|webp|avif|bmp|svg)$/;

/** A data URL has no origin, so an SVG's scripts get nowhere even if it is opened in a tab. */
function imageOf(name: string, ending: string, data: Uint8Array<ArrayBuffer>): Node {
  const image = make('img', '');
  const reader = new FileReader();
  reader.onload = () => (image.src = reader.result as string);
  reader.readAsDataURL(new Blob([data], { type: `image/${ending.replace('svg', 'svg+xml')}` }));
  image.alt = name;
  image.onerror = () => image.replaceWith(make('p', 'hint', 'This is not an image.'));
  return image;
}

function tableOf(text: string, isCut: boolean): Node[] {
  const [head = ''] = text.split('\n', 1);
  const [separator] = [',', ';', '\t'].sort((a, b) => head.split(b).length - head.split(a).length);
  const rows = dsvFormat(separator!).parseRows(text);
  // The last row of a part may be only half there.
  const shown = rows.slice(0, Math.min(ROWS_SHOWN, rows.length - Number(isCut)));
  const lines = shown.map((row, index) =>
    make('tr', '', ...row.map((cell) => make(index === 0 ? 'th' : 'td', '', cell))),
  );
  const note = make('p', 'hint', `Only the first ${count(shown.length, 'row')} are shown.`);
  return [...(shown.length < rows.length ? [note] : []), make('table', '', ...lines)];
}

function contentsOf(name: string, data: Uint8Array<ArrayBuffer>): Node[] {
  const ending = name.toLowerCase().match(/\.(\w+)$/)?.[1] ?? '';
  if (IMAGES.test(ending)) return [imageOf(name, ending, data)];
  const start = data.subarray(0, BYTES_SHOWN);
  if (start.includes(0))
    return [make('p', 'hint', 'This is not UTF-8 text. Download it to open it.')];
  const isCut = data.length > BYTES_SHOWN;
  const text = new TextDecoder().decode(start, { stream: isCut });
  if (ending === 'csv' || ending === 'tsv') return tableOf(text, isCut);
  const note = make('p', 'hint', `Only the first ${formatSize(BYTES_SHOWN)} are shown.`);
  return [...(isCut ? [note] : []), make('pre', '', text)];
}

export function showFile(name: string, data: Uint8Array<ArrayBuffer>): void {
  byId('viewer-title').textContent = `${name} · ${formatSize(data.length)}`;
  byId('viewer-body').replaceChildren(...contentsOf(name, data));
  byId('viewer-download').onclick = () => download(name, data);
  byId<HTMLDialogElement>('viewer').showModal();
}
