import { type ExtensionContext, workspace } from 'vscode';
import { showAgents } from './agents';
import { registerCommands } from './commands';
import { showFileMemories } from './file-memories';
import { GrovClient } from './grov-client';
import { provideMemoryText } from './memory-text';

export function activate({ subscriptions }: ExtensionContext): void {
  const grov = new GrovClient();
  subscriptions.push(
    grov,
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('grove.command') && grov.stop()),
    ...[showFileMemories, showAgents, provideMemoryText, registerCommands].flatMap((part) => part(grov)),
  );
  grov.pollChanges();
}
