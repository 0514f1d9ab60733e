import { ask } from './dialog.js';
import { byId, make, messageOf, pickFiles, setStatus } from './dom.js';
import { acceptDrops } from './drop.js';
import { setUpPolicy } from './policy-view.js';
import { ReplayView } from './replay-view.js';
import { TOOLS } from './samples.js';
import { setUpScript } from './script-view.js';
import { store } from './store.js';
import { Workbench } from './workbench.js';

function setUpTabs(replayView: ReplayView): void {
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

function setUpFiles(workbench: Workbench, replayView: ReplayView): void {
  pickFiles('add-files', 'file-input', (files) =>
    workbench.addFiles(files.map((file) => [file.name, file])),
  );
  acceptDrops(byId('files-panel'), async (files) => {
    if (byId('replay').hidden) return workbench.addFiles(files);
    for await (const [, file] of files) return replayView.openFile(file);
  });
}

byId('reset').onclick = async () => {
  const body = ['This deletes your files, scripts, policy, history and recordings.'];
  const choice = await ask({ title: 'Start over?', body, choices: ['Cancel', 'Delete them'] });
  if (choice !== 'Cancel') await store.reset();
};
for (const [name, { description = '' }] of Object.entries(TOOLS)) {
  byId('tools').append(make('dt', '', name), make('dd', '', description));
}
try {
  const stored = await store.open();
  const workbench = new Workbench(stored);
  setUpScript(workbench, stored.drafts);
  await workbench.start(stored.sandbox);
  setUpPolicy(workbench, stored.policyDraft);
  const replayView = new ReplayView(workbench);
  setUpTabs(replayView);
  setUpFiles(workbench, replayView);
  byId('sandbox').inert = false;
  setStatus('Ready');
} catch (error) {
  setStatus(`The sandbox could not start: ${messageOf(error)}`, true);
}
