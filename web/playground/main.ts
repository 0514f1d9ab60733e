import type { Language } from 'amla-sandbox';
import { byId, make, messageOf, pickFiles, setStatus } from './dom.js';
import { acceptDrops } from './drop.js';
import { EXAMPLES } from './examples.js';
import { ReplayView } from './replay-view.js';
import { POLICY, TOOLS } from './samples.js';
import { Workbench } from './workbench.js';

const workbench = new Workbench();
const replayView = new ReplayView(() => workbench.recording());
const policy = byId<HTMLTextAreaElement>('policy');

function onControlEnter(element: HTMLElement, action: () => void): void {
  element.onkeydown = (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    action();
  };
}

function setUpTabs(): void {
  const tabs = [byId('tab-sandbox'), byId('tab-replay')];
  for (const [index, tab] of tabs.entries()) {
    const other = tabs[1 - index]!;
    tab.onclick = () => {
      for (const each of tabs) {
        each.ariaSelected = String(each === tab);
        each.tabIndex = each === tab ? 0 : -1;
        byId(each.getAttribute('aria-controls')!).hidden = each !== tab;
      }
      if (tab.id === 'tab-replay') replayView.refresh();
    };
    tab.onkeydown = ({ key }) => {
      if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
      other.focus();
      other.click();
    };
  }
}

function setUpEditor(): void {
  const editor = byId<HTMLTextAreaElement>('editor');
  const examples = byId<HTMLSelectElement>('example');
  const language = byId<HTMLSelectElement>('language');
  // Looking at another example keeps the edits to this one.
  const drafts = structuredClone(EXAMPLES);
  const draft = () => drafts[examples.selectedIndex]!;
  const showDraft = () => {
    editor.value = draft().code;
    language.value = draft().language;
  };
  const run = () =>
    workbench.runScript(editor.value, language.value as Language, draft().needsSales ?? false);
  examples.append(...drafts.map(({ title }) => new Option(title)));
  examples.onchange = showDraft;
  editor.oninput = () => (draft().code = editor.value);
  language.onchange = () => (draft().language = language.value as 'shell' | 'javascript');
  byId('run').onclick = run;
  byId('stop').onclick = () => workbench.stop();
  onControlEnter(editor, run);
  showDraft();
}

function setUpPolicy(): void {
  const error = byId('policy-error');
  const apply = () =>
    workbench.applyPolicy(policy.value).then(
      () => (error.textContent = ''),
      (cause) => (error.textContent = `Not applied: ${messageOf(cause)}`),
    );
  policy.value = POLICY;
  byId('apply').onclick = apply;
  onControlEnter(policy, apply);
  for (const [name, { description = '' }] of Object.entries(TOOLS)) {
    byId('tools').append(make('dt', '', name), make('dd', '', description));
  }
}

function setUpFiles(): void {
  pickFiles('add-files', 'file-input', (files) =>
    workbench.addFiles(files.map((file) => [file.name, file])),
  );
  acceptDrops(byId('files-panel'), async (files) => {
    if (byId('replay').hidden) return workbench.addFiles(files);
    for await (const [, file] of files) return replayView.openFile(file);
  });
}

setUpEditor();
setUpPolicy();
try {
  await workbench.start(POLICY);
  setUpTabs();
  setUpFiles();
  byId('sandbox').inert = false;
  setStatus('Ready. Everything runs in this tab.');
} catch (error) {
  setStatus(`The sandbox could not start: ${messageOf(error)}`, true);
}
