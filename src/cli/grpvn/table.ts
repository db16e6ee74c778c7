import { oneLine } from '../../base/text';
import { shortAge, targetLabel } from '../../chat/format';
import type { Message } from '../../chat/message';
import type { Participant } from '../../chat/participant';

const SGR = { bold: 1, dim: 2, magenta: 35, cyan: 36 };

/** For `-H`. Returns a function that lays out a page of messages, with the heading above the first page only. */
export function messageTable(me: Participant, color = 'auto'): (page: Message[]) => string {
  const colored = color === 'always' || (color === 'auto' && process.stdout.isTTY && !process.env.NO_COLOR);
  const widths = [26, 4, 6, 6];
  const heading = [['id', 'when', 'to', 'from', 'body']];
  const paint = (code: number | undefined, text: string) => (colored ? `\x1b[${code}m${text}\x1b[0m` : text);

  function toRows({ id, created_at, target, sender, body, parent_id }: Message): string[][] {
    const cells = [id, shortAge(created_at, Date.now()), targetLabel(me, target), sender].map(oneLine);
    for (const [column, cell] of cells.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
    const lines = `${body}${parent_id ? ` reply:${oneLine(parent_id)}` : ''}`.split('\n');
    return lines.map((line, index) => [...(index === 0 ? cells : ['', '', '', '']), line]);
  }

  function layOut(row: string[]): string {
    const styles = [SGR.dim, SGR.dim, row[2]?.startsWith('@') ? SGR.magenta : SGR.cyan, SGR.bold];
    return row
      .map((cell, column) => (column < 4 ? paint(styles[column], cell.padEnd(widths[column] ?? 0)) : cell))
      .join(' │ ');
  }

  return (page) => [...heading.splice(0), ...page.flatMap(toRows)].map(layOut).join('\n');
}
