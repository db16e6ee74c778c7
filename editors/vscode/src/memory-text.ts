// One memory in full, as a read-only document of plain text.
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage } from '../../../src/base/errors';
import { clip } from '../../../src/base/text';
import type { Summary } from '../../../src/server/dashboard/views';
import type { GrovClient } from './grov-client';

const SCHEME = 'grove-memory';

/** The memory's freshness is checked against the checkout that holds `folder`. */
export function memoryUri({ id, task }: Summary, folder: string): vscode.Uri {
  const path = `/${clip(task.replace(/[\\/]/g, ' '), 40)}.${SCHEME}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify({ id, folder }) });
}

export const showCommand = (memory: Summary, file: string): vscode.Command => ({
  title: 'Show Memory',
  command: 'vscode.open',
  arguments: [memoryUri(memory, dirname(file)), vscode.ViewColumn.Beside],
});

export function provideMemoryText(grov: GrovClient): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  return [
    changed,
    grov.onDidChange(() => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) changed.fire(uri);
    }),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent({ query }) {
        const { id, folder } = JSON.parse(query);
        return grov
          .get<{ text: string }>(`/memories/${encodeURIComponent(id)}/text`, { folder })
          .then(({ text }) => text, errorMessage);
      },
    }),
  ];
}
