import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../base/json';
import type { Env } from '../../base/paths';
import type { TranscriptReader } from '../../memory/capture/capture-turn';
import { claudeFolder, codexFolder } from '../folders';
import { readClaudeTranscript } from './claude';
import { readCodexTranscript } from './codex';
import { isBareHeader } from './rollout/rollout-rows';
import { readRows } from './rows';

export interface TranscriptFormat {
  /** Where the host keeps its transcripts. */
  folders(env: Env): string[];
  recognises(row: JsonObject): boolean;
  read: TranscriptReader;
}

export const TRANSCRIPT_FORMATS: readonly TranscriptFormat[] = [
  {
    folders: (env) => [join(claudeFolder(env), 'projects')],
    recognises: (row) => 'sessionId' in row && 'type' in row,
    read: readClaudeTranscript,
  },
  {
    folders: (env) => ['sessions', 'archived_sessions'].map((name) => join(codexFolder(env), name)),
    recognises: (row) => row.type === 'session_meta' || isBareHeader(row),
    read: readCodexTranscript,
  },
];

const ROWS_TO_RECOGNISE = 1000;

/** Goes by the content, not the file's name. `records` is an export of memories. */
export async function detectFormat(path: string): Promise<TranscriptFormat | 'records' | undefined> {
  for await (const { row, line } of readRows(path, { offset: 0, torn: 0 })) {
    const format = 'task' in row ? 'records' : TRANSCRIPT_FORMATS.find(({ recognises }) => recognises(row));
    if (format || line > ROWS_TO_RECOGNISE) return format;
  }
  return undefined;
}

/** The JSON Lines files below a folder, oldest first. Subagents' files are read through their parents'. */
export function jsonLinesFiles(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.jsonl(\.zst)?$/.test(file) && !/(^|[\\/])subagents[\\/]/.test(file))
    .map((file) => ({ path: join(folder, file), stats: statSync(join(folder, file), { throwIfNoEntry: false }) }));
  const age = ({ stats }: (typeof files)[number]) => stats?.mtimeMs ?? 0;
  return files
    .filter(({ stats }) => stats?.isFile())
    .sort((a, b) => age(a) - age(b))
    .map(({ path }) => path);
}
