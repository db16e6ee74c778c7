// Steps that drifted from their task. The task's memory leaves them out, with any sentence that mentions them.
import type { Database } from '../base/database';
import type { SessionKey } from '../base/events';
import { splitSentences } from './capture/statements';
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

/** If the agent still works on the file after the user's next prompt, it no longer counts as drift. */
export function unmarkStray(db: Database, { host, session }: SessionKey, path: string, promptAt: number): void {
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
  // Prose usually names a file by its base name, so look for that, unless one of the task's own files shares it.
  const names = strays.map((subject) => {
    const name = /^\S*\/([^\s/]+\.\w+)$/.exec(subject)?.[1];
    return name && !files_touched.some((path) => path.endsWith(name)) ? name : subject;
  });
  const isClean = (text: string, among = names) =>
    !among.some((name) => text.includes(name) && (/\W/.test(name) || text.includes(`\`${name}\``)));
  // A constraint from the user's own request, such as "Do not touch X", is kept even though it names a stray file.
  const notInRequest = names.filter((name) => !(memory.request ?? memory.goal).includes(name));
  const cleaned = (point: string) => splitSentences(point).filter((sentence) => isClean(sentence));
  return {
    ...memory,
    files_touched,
    files: memory.files.filter(({ path }) => isKept(path)),
    pins: memory.pins.filter(({ path }) => isKept(path)),
    commands: memory.commands.filter(({ failed, worked }) => isKept(failed) && isKept(worked)),
    reasoning_trace: memory.reasoning_trace.flatMap((point) => cleaned(point).join(' ') || []),
    decisions: memory.decisions.filter((decision) => isClean(Object.values(decision).join(' '))),
    constraints: memory.constraints.filter((text) => isClean(text, notInRequest)),
    dead_ends: memory.dead_ends?.filter((text) => isClean(text)),
    keywords: memory.keywords?.filter((text) => isClean(text)),
  };
}
