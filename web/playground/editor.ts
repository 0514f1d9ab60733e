// CodeMirror, set up for the script and the policy.
import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { python } from '@codemirror/lang-python';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { EditorState, Prec, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { minimalSetup } from 'codemirror';

export const LANGUAGES = {
  shell: StreamLanguage.define(shell),
  javascript: javascript(),
  python: python(),
  json: json(),
};

export const LOOK = [
  EditorView.theme({}, { dark: true }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, color: 'var(--dim)' },
      { tag: [tags.keyword, tags.propertyName, tags.attributeName], color: 'var(--blue)' },
      { tag: [tags.string, tags.regexp], color: 'var(--green)' },
      { tag: [tags.number, tags.bool, tags.null, tags.atom], color: 'var(--amber)' },
    ]),
  ),
];

/** `submit` is for Ctrl-Enter. CodeMirror itself turns off a phone's corrections. */
export function editorState(
  doc: string,
  label: string,
  submit: () => unknown,
  changed: (text: string) => void,
  extension: Extension,
): EditorState {
  const extensions = [
    Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => (submit(), true) }])),
    minimalSetup,
    LOOK,
    lineNumbers(),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ 'aria-label': label }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged) changed(state.doc.toString());
    }),
    extension,
  ];
  return EditorState.create({ doc, extensions });
}

/** Ctrl-Z undoes it. */
export function replaceText(view: EditorView, insert: string): void {
  const changes = { from: 0, to: view.state.doc.length, insert };
  view.dispatch({ changes, selection: { anchor: view.state.toText(insert).length } });
}
