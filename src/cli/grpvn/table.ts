import { oneLine } from '../../base/text';
import { shortAge, targetLabel } from '../../chat/format';
import type { Message } from '../../chat/message';
import type { Participant } from '../../chat/participant';

const BOLD = 1;
const DIM = 2;
const MAGENTA = 35;
const CYAN = 36;

/** Lays out one page of messages after another for a person, under one heading. */
export function messageTable(me: Participant, color = 'auto'): (page: Message[]) => string {
  const colored = color === 'always' || (color === 'auto' && process.stdout.isTTY && !process.env.NO_COLOR);
  const widths = [26, 4, 6, 6];
  const heading = [['id', 'when', 'to', 'from', 'body']];
  const paint = (code: number | undefined, text: string) => (colored ? `\x1b[${code}m${text}\x1b[0m` : text);

  function rowsOf({ id, created_at, target, sender, body, parent_id }: Message): string[][] {
    const cells = [id, shortAge(created_at, Date.now()), targetLabel(me, target), sender].map(oneLine);
    for (const [column, cell] of cells.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
    const lines = `${body}${parent_id ? ` reply:${oneLine(parent_id)}` : ''}`.split('\n');
    return lines.map((line, index) => [...(index === 0 ? cells : ['', '', '', '']), line]);
  }

  function layOut(row: string[]): string {
    const styles = [DIM, DIM, row[2]?.startsWith('@') ? MAGENTA : CYAN, BOLD];
    return row
      .map((cell, column) => (column < 4 ? paint(styles[column], cell.padEnd(widths[column] ?? 0)) : cell))
      .join(' │ ');
  }

  return (page) => [...heading.splice(0), ...page.flatMap(rowsOf)].map(layOut).join('\n');
}
