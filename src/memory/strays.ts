// Steps that drifted from their task. They, and what was said of them, are kept out of its memory.
import type { Database } from '../base/database';
import { splitSentences } from './capture/statements';
import type { SessionKey } from './capture/step-log';
import type { Memory } from './memory';

/** `subjects` are paths and command lines. */
export function markStrays(
  db: Database,
  key: SessionKey,
  turn: string,
  subjects: readonly string[],
  now: number,
): void {
  const sql = 'INSERT OR REPLACE INTO strays VALUES (?, ?, ?, ?, ?)';
  for (const subject of subjects) db.run(sql, key.host, key.session, subject, turn, now);
}

/** A file that the agent goes on with once the user has spoken again has become part of the work. */
export function pardonStray(db: Database, { host, session }: SessionKey, path: string, promptAt: number): void {
  db.run('DELETE FROM strays WHERE host = ? AND session = ? AND subject = ? AND at < ?', host, session, path, promptAt);
}

export function listStrays(db: Database, { host, session = '' }: Pick<Memory, 'host' | 'session'>, turns: string[]) {
  const sql = 'SELECT subject, turn FROM strays WHERE host = ? AND session = ?';
  const rows = db.all<{ subject: string; turn: string }>(sql, host, session);
  return rows.flatMap(({ subject, turn }) => (turns.includes(turn) ? subject : []));
}

export function withoutStrays(memory: Memory, strays: readonly string[]): Memory {
  if (strays.length === 0) return memory;
  const isKept = (subject = '') => !strays.includes(subject);
  const files_touched = memory.files_touched.filter(isKept);
  // Prose names a file by its last part, unless a file of the task has that too.
  const names = strays.map((subject) => {
    const name = /^\S*\/([^\s/]+\.\w+)$/.exec(subject)?.[1];
    return name && !files_touched.some((path) => path.endsWith(name)) ? name : subject;
  });
  const isClean = (text: string, among = names) =>
    !among.some((name) => text.includes(name) && (/\W/.test(name) || text.includes(`\`${name}\``)));
  // "Do not touch X" is the user's word, and stays true.
  const unasked = names.filter((name) => !(memory.request ?? memory.goal).includes(name));
  const cleaned = (point: string) => splitSentences(point).filter((sentence) => isClean(sentence));
  return {
    ...memory,
    files_touched,
    files: memory.files.filter(({ path }) => isKept(path)),
    pins: memory.pins.filter(({ path }) => isKept(path)),
    commands: memory.commands.filter(({ failed, worked }) => isKept(failed) && isKept(worked)),
    reasoning_trace: memory.reasoning_trace.flatMap((point) => cleaned(point).join(' ') || []),
    decisions: memory.decisions.filter((decision) => isClean(Object.values(decision).join(' '))),
    constraints: memory.constraints.filter((text) => isClean(text, unasked)),
    dead_ends: memory.dead_ends?.filter((text) => isClean(text)),
    keywords: memory.keywords?.filter((text) => isClean(text)),
  };
}
