// Questions to the visitor, one at a time.
import { byId, make } from './dom.js';

let queue: Promise<unknown> = Promise.resolve();

export interface Question {
  title: string;
  body: (Node | string)[];
  /** The first is the safe one, which Escape gives too. */
  choices: string[];
  /** Once it is aborted, the question is taken back. */
  signal?: AbortSignal;
}

function show({ title, body, choices, signal }: Question): Promise<string> | string {
  if (signal?.aborted) return choices[0]!;
  const dialog = byId<HTMLDialogElement>('question');
  const buttons = choices.map((value) => Object.assign(make('button', '', value), { value }));
  buttons[0]!.autofocus = true;
  byId('question-title').textContent = title;
  byId('question-body').replaceChildren(...body);
  byId('question-choices').replaceChildren(...buttons);
  dialog.returnValue = '';
  dialog.showModal();
  const close = () => dialog.close();
  signal?.addEventListener('abort', close);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      signal?.removeEventListener('abort', close);
      resolve(dialog.returnValue || choices[0]!);
    };
  });
}

export function ask(question: Question): Promise<string> {
  return (queue = queue.then(() => show(question))) as Promise<string>;
}
