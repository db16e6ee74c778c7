// Live agents and unread chat, in the status bar and as a list.
import * as vscode from 'vscode';
import { errorMessage } from '../../../src/base/errors';
import { oneLine, plural } from '../../../src/base/text';
import type { ChatPage, Rooms } from '../../../src/server/dashboard/local-chat';
import type { GrovClient } from './grov-client';

export interface ChatItem extends vscode.TreeItem {
  /** Where a message to it goes. */
  target?: string;
  /** For a room: the body of the request that marks it read. */
  seen?: { room: string; seq: number };
  children?: ChatItem[];
}

const agentItem = ({ name, status, task, project, branch, files }: Rooms['agents'][number]): ChatItem => ({
  label: name,
  description: task ?? status,
  tooltip: [[status, project, branch].filter(Boolean).join(' · '), task, ...files].filter(Boolean).join('\n'),
  iconPath: new vscode.ThemeIcon(status === 'busy' ? 'pulse' : 'circle-outline'),
  contextValue: 'grove.agent',
  target: `@${name}`,
});

async function roomItem(grov: GrovClient, me: string, { room, unread }: Rooms['rooms'][number]): Promise<ChatItem> {
  const { messages } = await grov.get<ChatPage>('/chat/messages', { room });
  const unreadMessages = messages.filter(({ sender }) => sender !== me).slice(-unread);
  return {
    id: room,
    label: room === '@me' ? 'Direct messages' : room,
    description: `${unread} unread`,
    iconPath: new vscode.ThemeIcon('comment-discussion'),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    contextValue: 'grove.room',
    seen: { room, seq: messages.at(-1)?.seq ?? 0 },
    children: unreadMessages.map(({ id, sender, body }) => ({
      id,
      label: sender,
      description: oneLine(body),
      tooltip: body,
      contextValue: 'grove.message',
      target: id,
    })),
  };
}

export function showAgents(grov: GrovClient): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  let chat: Rooms | undefined;
  const status = vscode.window.createStatusBarItem('grove.status', vscode.StatusBarAlignment.Left);
  status.name = 'Grove';
  const view = vscode.window.createTreeView<ChatItem>('grove.agents', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (item) => item,
      async getChildren(parent) {
        if (parent || !chat) return parent?.children;
        const { me, agents, rooms } = chat;
        const unread = rooms.filter(({ unread }) => unread > 0).map((room) => roomItem(grov, me, room));
        return [...agents.map(agentItem), ...(await Promise.all(unread))];
      },
    },
  });

  async function load(): Promise<void> {
    const answer = grov.failure ?? (await grov.get<Rooms>('/chat/rooms').catch(errorMessage));
    const failure = typeof answer === 'string' ? answer : undefined;
    chat = typeof answer === 'string' ? undefined : answer;
    const unread = chat?.rooms.reduce((sum, room) => sum + room.unread, 0) ?? 0;
    const suffix = unread > 0 ? `, ${unread} unread` : '';
    status.text = chat ? `Grove: ${plural(chat.agents.length, 'agent')}${suffix}` : '$(warning) Grove';
    status.tooltip = failure;
    status.command = 'grove.agents.focus';
    status.show();
    view.message = failure;
    view.badge = { value: unread, tooltip: plural(unread, 'unread message') };
    changed.fire();
  }

  return [changed, status, view, grov.onDidChange(load)];
}
