import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage } from '../../../src/base/errors';
import type { Rooms } from '../../../src/server/dashboard/local-chat';
import type { MemoryPage } from '../../../src/server/dashboard/memory-page';
import type { Summary } from '../../../src/server/dashboard/views';
import type { ChatItem } from './agents';
import type { GrovClient } from './grov-client';
import { describeBriefly, escapeMarkup, freshnessStyle } from './labels';
import { memoryUri } from './memory-text';

const { window } = vscode;

const showError = (error: unknown) => void window.showErrorMessage(escapeMarkup(`Grove: ${errorMessage(error)}`));

function activeFolder(): string {
  const uri = window.activeTextEditor?.document.uri;
  return uri?.scheme === 'file' ? dirname(uri.fsPath) : (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? '');
}

/** Searches the open file's project, or all projects if it is in none. */
async function search(grov: GrovClient): Promise<void> {
  const folder = activeFolder();
  const { id: project } = await grov.get<{ id?: string }>('/project', { folder });
  const pick = window.createQuickPick<vscode.QuickPickItem & { memory: Summary }>();
  pick.placeholder = project ? 'Search this project’s memories' : 'Search all memories';
  // The editor would put labels that match the letters first, and undo the ranking.
  Object.assign(pick, { sortByLabel: false });
  async function runSearch(q: string): Promise<void> {
    const { memories } = await grov.get<MemoryPage>('/memories', { q, folder, ...(project && { project }) });
    if (pick.value !== q) return;
    pick.items = memories.map((memory) => ({
      label: `$(${freshnessStyle(memory).icon}) ${escapeMarkup(memory.task)}`,
      description: escapeMarkup(describeBriefly(memory)),
      detail: escapeMarkup(memory.gist),
      alwaysShow: true,
      memory,
    }));
  }
  pick.onDidChangeValue((q) => runSearch(q).catch(showError));
  pick.onDidHide(() => pick.dispose());
  pick.onDidAccept(() => {
    const [chosen] = pick.selectedItems;
    if (!chosen) return;
    pick.hide();
    window.showTextDocument(memoryUri(chosen.memory, folder));
  });
  pick.show();
  await runSearch('');
}

/** Asks for a text and acts on it. If that fails, asks again with the error and what was typed. */
async function promptAndRun(
  title: string,
  prompt: string,
  act: (text: string) => Promise<unknown>,
  value?: string,
): Promise<void> {
  const text = await window.showInputBox({ title: escapeMarkup(title), prompt, value, ignoreFocusOut: true });
  if (text?.trim()) await act(text).catch((error) => promptAndRun(title, escapeMarkup(errorMessage(error)), act, text));
}

async function remember(grov: GrovClient): Promise<void> {
  const editor = window.activeTextEditor;
  if (editor?.document.uri.scheme !== 'file') throw new Error('Select some lines of a saved file first.');
  const { document, selection } = editor;
  const { start, end } = selection;
  // A selection of whole lines ends at the start of the next.
  const lines = [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
  if (document.isDirty) throw new Error('Save the file first: a memory is pinned to the code on disk.');
  await promptAndRun(
    `Remember, pinned to lines ${lines.join('–')}`,
    'A fact, decision or constraint that agents should know',
    async (text) => {
      await grov.post('/memories', { text, path: document.uri.fsPath, lines });
      window.setStatusBarMessage('Remembered.', 4000);
    },
  );
}

async function pickTarget(grov: GrovClient): Promise<string | undefined> {
  const { rooms, agents } = await grov.get<Rooms>('/chat/rooms');
  const targets = [
    ...agents.map(({ name }) => `@${name}`),
    ...rooms.flatMap(({ room }) => (room === '@me' ? [] : room)),
  ];
  if (targets.length === 0) throw new Error('No agent is at work, and there is no channel yet.');
  return window.showQuickPick(targets, { placeHolder: 'To whom' });
}

async function message(grov: GrovClient, item?: ChatItem): Promise<void> {
  const target = item?.target ?? (await pickTarget(grov));
  if (!target) return;
  await promptAndRun(`Message to ${item?.label ?? target}`, 'Your message', async (body) => {
    const { warnings } = await grov.post<{ warnings: string[] }>('/chat/messages', { target, body });
    for (const warning of warnings) window.showWarningMessage(escapeMarkup(warning));
  });
}

const COMMANDS: Readonly<Record<string, (grov: GrovClient, item?: ChatItem) => Promise<unknown>>> = {
  search,
  remember,
  message,
  markRead: (grov, item) => grov.post('/chat/read', item?.seen ?? {}),
  dashboard: async (grov) =>
    vscode.env.openExternal(vscode.Uri.parse((await grov.post<{ url: string }>('/link', {})).url)),
};

export const registerCommands = (grov: GrovClient): vscode.Disposable[] =>
  Object.entries(COMMANDS).map(([name, run]) =>
    vscode.commands.registerCommand(`grove.${name}`, (item) => run(grov, item).catch(showError)),
  );
