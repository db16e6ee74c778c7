// What is known about the open files: above their pinned lines, on hover, and as a list.
import * as vscode from 'vscode';
import { clip } from '../../../src/base/text';
import type { FileMemory } from '../../../src/server/dashboard/local-memories';
import type { GrovClient } from './grov-client';
import { describeBriefly, escapeMarkup, freshnessStyle } from './labels';
import { showCommand } from './memory-text';
import { shiftLines } from './shift-lines';

const FILES = { scheme: 'file' };
/** The most memories shown above one line. The side view lists them all. */
const MAX_LENSES = 2;

/** A `gone` memory gets no ranges, since its line numbers no longer refer to anything in the file. */
const pinnedRanges = ({ lines, freshness }: FileMemory) =>
  freshness === 'gone' ? [] : lines.map(([from, to]) => new vscode.Range(from - 1, 0, to - 1, Number.MAX_SAFE_INTEGER));

function lensesFor(memories: readonly FileMemory[], path: string): vscode.CodeLens[] {
  const byLine = new Map<number, FileMemory[]>();
  for (const memory of memories) {
    const line = pinnedRanges(memory)[0]?.start.line;
    if (line !== undefined) byLine.set(line, [...(byLine.get(line) ?? []), memory]);
  }
  return [...byLine].flatMap(([line, here]) => {
    const commands = here.slice(0, MAX_LENSES).map((memory) => ({
      ...showCommand(memory, path),
      title: `$(${freshnessStyle(memory).icon})\u00a0${escapeMarkup(`${clip(memory.task, 70)} · ${describeBriefly(memory)}`)}`,
    }));
    const more =
      here.length > MAX_LENSES ? [{ title: `${here.length - MAX_LENSES} more`, command: 'grove.file.focus' }] : [];
    return [...commands, ...more].map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
  });
}

const hoverFor = (memory: FileMemory) =>
  new vscode.MarkdownString()
    .appendMarkdown('**Grove:** ')
    .appendText([memory.task, memory.gist, describeBriefly(memory)].filter(Boolean).join('\n'));

function itemFor(memory: FileMemory, path: string): vscode.TreeItem {
  const { icon, color } = freshnessStyle(memory);
  const line = pinnedRanges(memory)[0]?.start.line;
  return {
    label: memory.task,
    description: (line === undefined ? '' : `line ${line + 1} · `) + describeBriefly(memory),
    tooltip: hoverFor(memory),
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    command: showCommand(memory, path),
  };
}

export function showFileMemories(grov: GrovClient): vscode.Disposable[] {
  const known = new WeakMap<vscode.TextDocument, FileMemory[]>();
  const changed = new vscode.EventEmitter<void>();
  // The file whose memories the side view lists. It is not always the active editor, which may be showing a memory.
  let listed: vscode.TextDocument | undefined;

  async function load(document: vscode.TextDocument): Promise<void> {
    if (document.uri.scheme !== FILES.scheme) return;
    const { version } = document;
    // A failure is ignored here because the status bar already shows it.
    const memories = await grov.get<FileMemory[]>('/file', { path: document.uri.fsPath }).catch(() => []);
    // grov's line numbers are those of the saved file. After unsaved edits, keep the ones that were shifted here.
    const hasUnsavedEdits = document.version !== version || (document.isDirty && known.has(document));
    if (hasUnsavedEdits || JSON.stringify(memories) === JSON.stringify(known.get(document))) return;
    known.set(document, memories);
    changed.fire();
  }

  function loadVisible(): void {
    const active = vscode.window.activeTextEditor?.document;
    if (active?.uri.scheme === FILES.scheme && active !== listed) {
      listed = active;
      changed.fire();
    }
    if (!grov.failure) for (const { document } of vscode.window.visibleTextEditors) load(document);
  }

  function followEdit({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const memory of known.get(document) ?? [])
      for (const edit of contentChanges) memory.lines = memory.lines.map((range) => shiftLines(range, edit));
    if (known.get(document)?.length) changed.fire();
    // An agent's edit on disk, or an undo back to the saved text.
    if (!document.isDirty) load(document);
  }

  return [
    changed,
    grov.onDidChange(loadVisible),
    vscode.window.onDidChangeActiveTextEditor(loadVisible),
    vscode.workspace.onDidSaveTextDocument(load),
    vscode.workspace.onDidChangeTextDocument(followEdit),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('grove') && changed.fire()),
    vscode.languages.registerCodeLensProvider(FILES, {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses: (document) =>
        vscode.workspace.getConfiguration('grove').get('codeLens')
          ? lensesFor(known.get(document) ?? [], document.uri.fsPath)
          : [],
    }),
    vscode.languages.registerHoverProvider(FILES, {
      provideHover(document, position) {
        const here = known
          .get(document)
          ?.filter((memory) => pinnedRanges(memory).some((range) => range.contains(position)));
        return here?.length ? new vscode.Hover(here.slice(0, MAX_LENSES).map(hoverFor)) : undefined;
      },
    }),
    vscode.window.registerTreeDataProvider<FileMemory>('grove.file', {
      onDidChangeTreeData: changed.event,
      getChildren: () => listed && known.get(listed),
      getTreeItem: (memory) => itemFor(memory, listed?.uri.fsPath ?? ''),
    }),
  ];
}
