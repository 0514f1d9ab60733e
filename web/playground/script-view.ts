// The script's editor. Each example keeps its own edits.
import { Compartment } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { byId } from './dom.js';
import { editorState, LANGUAGES, replaceText } from './editor.js';
import { EXAMPLES, type Example, type ScriptLanguage } from './examples.js';
import { store } from './store.js';
import type { Workbench } from './workbench.js';

export interface Drafts {
  chosen: string;
  /** By the example's title. */
  edits: Record<string, Partial<Example>>;
}

export function setUpScript(
  workbench: Workbench,
  drafts: Drafts = { chosen: '', edits: {} },
): void {
  const examples = byId<HTMLSelectElement>('example');
  const language = byId<HTMLSelectElement>('language');
  const restore = byId<HTMLButtonElement>('restore');
  const view = new EditorView({ parent: byId('editor') });
  const grammar = new Compartment();
  const original = () => EXAMPLES[examples.selectedIndex]!;
  const draft = () => ({ ...original(), ...drafts.edits[examples.value] });
  const run = () => workbench.runScript(draft());
  const markEdit = () => {
    const { code, language } = draft();
    restore.disabled = code === original().code && language === original().language;
  };
  const edit = (change: Partial<Example>) => {
    drafts.chosen = examples.value;
    drafts.edits[examples.value] = { ...drafts.edits[examples.value], ...change };
    store.put('drafts', () => drafts);
    markEdit();
  };
  const setLanguage = (name: ScriptLanguage) => {
    language.value = name;
    view.dispatch({ effects: grammar.reconfigure(LANGUAGES[name]) });
    edit({ language: name });
  };
  const show = () => {
    const extension = grammar.of(LANGUAGES[(language.value = draft().language)]);
    view.setState(editorState(draft().code, 'Script', run, (code) => edit({ code }), extension));
    markEdit();
  };
  examples.append(
    ...EXAMPLES.map(({ title }) => new Option(title, title, false, title === drafts.chosen)),
  );
  examples.onchange = () => (show(), edit({}));
  language.onchange = () => setLanguage(language.value as ScriptLanguage);
  restore.onclick = () => {
    replaceText(view, original().code);
    setLanguage(original().language);
  };
  // A quick script has ended before the second click of a double click.
  byId('run').onclick = ({ detail }) => detail < 2 && run();
  show();
}
