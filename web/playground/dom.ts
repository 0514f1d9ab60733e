// Everything from the sandbox reaches the page through these, as text.

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export type Tone = 'good' | 'bad' | 'info' | 'ask' | '';

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

export function formatSize(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function download(name: string, data: BlobPart): void {
  const link = make('a', '');
  link.href = URL.createObjectURL(new Blob([data], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function setStatus(text: string, hasFailed = false): void {
  byId('status').textContent = text;
  byId('status').classList.toggle('failed', hasFailed);
}

/** Makes the button open a file picker, so that the keyboard can do what dropping does. */
export function pickFiles(button: string, input: string, take: (files: File[]) => unknown): void {
  const picker = byId<HTMLInputElement>(input);
  byId(button).onclick = () => picker.click();
  picker.onchange = () => {
    const files = [...picker.files!];
    picker.value = '';
    if (files.length > 0) take(files);
  };
}

/** Keeps a pane at its end as it grows, unless the visitor has scrolled away from there. */
export function follow(pane: HTMLElement): () => void {
  let isFollowing = true;
  let top = 0;
  let frame = 0;
  pane.addEventListener('scroll', () => {
    const isAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 30;
    if (isAtEnd || pane.scrollTop < top) isFollowing = isAtEnd;
    top = pane.scrollTop;
  });
  return () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (isFollowing) pane.scrollTop = pane.scrollHeight;
    });
  };
}

export async function bytesOf(blob: Blob): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await blob.arrayBuffer());
}
