// The policy's editor.
import { linter, lintGutter } from '@codemirror/lint';
import { EditorView } from '@codemirror/view';
import { byId, messageOf } from './dom.js';
import { editorState, LANGUAGES, replaceText } from './editor.js';
import { findMistake } from './policy-mistakes.js';
import { POLICY } from './samples.js';
import { store } from './store.js';
import type { Workbench } from './workbench.js';

export function setUpPolicy(workbench: Workbench, draft = workbench.policy): void {
  const error = byId('policy-error');
  const text = () => view.state.doc.toString();
  const markEdit = () => (byId('policy-edited').hidden = text() === workbench.policy);
  const changed = () => {
    markEdit();
    error.textContent = '';
    store.put('policyDraft', text);
  };
  const check = async () => {
    const { doc } = view.state;
    const mistake = await findMistake(doc.toString());
    if (mistake && doc === view.state.doc) {
      error.textContent = `Line ${doc.lineAt(mistake.from).number}: ${mistake.message}`;
    }
    return mistake ? [mistake] : [];
  };
  const apply = async () => {
    const policy = text();
    try {
      if ((await check()).length === 0) await workbench.applyPolicy(policy);
    } catch (cause) {
      error.textContent = messageOf(cause);
    }
    markEdit();
  };
  const extension = [LANGUAGES.json, linter(check), lintGutter()];
  const state = editorState(draft, 'Policy, as JSON', apply, changed, extension);
  const view: EditorView = new EditorView({ parent: byId('policy'), state });
  byId('apply').onclick = apply;
  byId('policy-restore').onclick = () => replaceText(view, POLICY);
  markEdit();
}
