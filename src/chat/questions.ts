// Questions that were asked in a channel. Their answers are saved as memories, and `kept` records how far.
import type { Database } from '../base/database';
import { isDropNotice, isQuestion, type Message, messageWithId, newUlid } from './message';
import { answersTo } from './receipts';

export interface AnsweredQuestion {
  question: Message;
  answers: Message[];
  /** Where the question was asked. */
  cwd: string;
  /** The `seq` of the last reply, whether that is an answer or a question in return. */
  upTo: number;
}

const LOOK_BACK = 50;

/** The ids of recent questions with a reply that has not been saved as a memory. */
export function listUnsavedQuestions(db: Database, now: number): string[] {
  const last = (which: string) =>
    `SELECT * FROM (SELECT * FROM grove_questions WHERE ${which} ORDER BY id DESC LIMIT ${LOOK_BACK})`;
  // Ids sort by time. After the clock is set back, older ids would crowd out new ones, so each side of now has a limit.
  const sql = `SELECT q.id FROM (${last('id <= ?1')} UNION ALL ${last('id > ?1')}) q
    JOIN messages asked ON asked.id = q.id
    WHERE EXISTS (SELECT 1 FROM messages WHERE parent_id = q.id AND seq > kept AND sender != asked.sender AND +target = asked.target)`;
  return db.all<{ id: string }>(sql, newUlid(now + 1)).map(({ id }) => id);
}

export function findAnsweredQuestion(db: Database, id: string): AnsweredQuestion | undefined {
  const cwd = db.value<string>('SELECT cwd FROM grove_questions WHERE id = ?', id);
  const question = messageWithId(db, id);
  if (!cwd || !question) return undefined;
  const replies = answersTo(db, question).filter(({ target }) => target === question.target);
  return {
    question,
    cwd,
    answers: replies.filter((reply) => !isQuestion(reply) && !isDropNotice(reply)),
    upTo: replies.at(-1)?.seq ?? 0,
  };
}

export function markAnswersSaved(db: Database, { question, upTo }: AnsweredQuestion): void {
  db.run('UPDATE grove_questions SET kept = max(kept, ?) WHERE id = ?', upTo, question.id);
}
