import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage } from '../../../src/base/errors';
import type { Rooms } from '../../../src/server/dashboard/local-chat';
import type { MemoryPage } from '../../../src/server/dashboard/memory-page';
import type { Summary } from '../../../src/server/dashboard/views';
import type { ChatItem } from './agents';
import type { Connection } from './connection';
import { asText, factsOf, lookOf } from './labels';
import { memoryUri } from './memory-text';

const { window } = vscode;

const complain = (error: unknown) => void window.showErrorMessage(asText(`Grove: ${errorMessage(error)}`));

function folderInUse(): string {
  const uri = window.activeTextEditor?.document.uri;
  return uri?.scheme === 'file' ? dirname(uri.fsPath) : (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? '');
}

/** In the project of the open file; outside any project, in all. */
async function search(grov: Connection): Promise<void> {
  const folder = folderInUse();
  const { id: project } = await grov.get<{ id?: string }>('/project', { folder });
  const pick = window.createQuickPick<vscode.QuickPickItem & { memory: Summary }>();
  pick.placeholder = project ? 'Search this project’s memories' : 'Search all memories';
  // The editor would put labels that match the letters first, and undo the ranking.
  Object.assign(pick, { sortByLabel: false });
  async function look(q: string): Promise<void> {
    const { memories } = await grov.get<MemoryPage>('/memories', { q, folder, ...(project && { project }) });
    if (pick.value !== q) return;
    pick.items = memories.map((memory) => ({
      label: `$(${lookOf(memory).icon}) ${asText(memory.task)}`,
      description: asText(factsOf(memory)),
      detail: asText(memory.gist),
      alwaysShow: true,
      memory,
    }));
  }
  pick.onDidChangeValue((q) => look(q).catch(complain));
  pick.onDidHide(() => pick.dispose());
  pick.onDidAccept(() => {
    const [chosen] = pick.selectedItems;
    if (!chosen) return;
    pick.hide();
    window.showTextDocument(memoryUri(chosen.memory, folder));
  });
  pick.show();
  await look('');
}

/** Asks for a text and acts on it. A refusal asks again, with what was typed. */
async function withText(
  title: string,
  prompt: string,
  act: (text: string) => Promise<unknown>,
  value?: string,
): Promise<void> {
  const text = await window.showInputBox({ title: asText(title), prompt, value, ignoreFocusOut: true });
  if (text?.trim()) await act(text).catch((error) => withText(title, asText(errorMessage(error)), act, text));
}

async function remember(grov: Connection): Promise<void> {
  const editor = window.activeTextEditor;
  if (editor?.document.uri.scheme !== 'file') throw new Error('Select some lines of a saved file first.');
  const { document, selection } = editor;
  const { start, end } = selection;
  // A selection of whole lines ends at the start of the next.
  const lines = [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
  if (document.isDirty) throw new Error('Save the file first: a memory is pinned to the code on disk.');
  await withText(
    `Remember, pinned to lines ${lines.join('–')}`,
    'A fact, decision or constraint that agents should know',
    async (text) => {
      await grov.post('/memories', { text, path: document.uri.fsPath, lines });
      window.setStatusBarMessage('Remembered.', 4000);
    },
  );
}

async function pickTarget(grov: Connection): Promise<string | undefined> {
  const { rooms, agents } = await grov.get<Rooms>('/chat/rooms');
  const targets = [
    ...agents.map(({ name }) => `@${name}`),
    ...rooms.flatMap(({ room }) => (room === '@me' ? [] : room)),
  ];
  if (targets.length === 0) throw new Error('No agent is at work, and there is no channel yet.');
  return window.showQuickPick(targets, { placeHolder: 'To whom' });
}

async function message(grov: Connection, item?: ChatItem): Promise<void> {
  const target = item?.target ?? (await pickTarget(grov));
  if (!target) return;
  await withText(`Message to ${item?.label ?? target}`, 'Your message', async (body) => {
    const { warnings } = await grov.post<{ warnings: string[] }>('/chat/messages', { target, body });
    for (const warning of warnings) window.showWarningMessage(asText(warning));
  });
}

const COMMANDS: Readonly<Record<string, (grov: Connection, item?: ChatItem) => Promise<unknown>>> = {
  search,
  remember,
  message,
  markRead: (grov, item) => grov.post('/chat/read', item?.seen ?? {}),
  dashboard: async (grov) =>
    vscode.env.openExternal(vscode.Uri.parse((await grov.post<{ url: string }>('/link', {})).url)),
};

export const registerCommands = (grov: Connection): vscode.Disposable[] =>
  Object.entries(COMMANDS).map(([name, run]) =>
    vscode.commands.registerCommand(`grove.${name}`, (item) => run(grov, item).catch(complain)),
  );
