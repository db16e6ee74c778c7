// The terminal: finished lines scroll away above a live area, which holds the line being written, a status and the input.
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { createPastes } from './pastes';

export interface Screen {
  /** Adds text above the input. A last line without its line feed stays open for more. */
  write(text: string): void;
  /** Adds whole lines, after ending an open one. */
  lines(lines: readonly string[]): void;
  setStatus(status: string): void;
  close(): void;
}

export interface Listeners {
  onLine(line: string): void;
  /** Ctrl-C, with nothing typed or while `isBusy`. */
  onInterrupt(): void;
  /** The input has ended. */
  onEnd(): void;
  isBusy(): boolean;
}

const { stdin, stdout } = process;

/** For input or output that is not a terminal: each line is a prompt, and nothing is redrawn. */
function plainScreen({ onLine, onInterrupt, onEnd }: Listeners): Screen {
  const reader = createInterface({ input: stdin, crlfDelay: Infinity }).on('line', onLine).on('close', onEnd);
  process.on('SIGINT', onInterrupt);
  let isOpen = false;
  const write = (text: string) => {
    stdout.write(text);
    if (text) isOpen = !text.endsWith('\n');
  };
  return {
    write,
    lines: (lines) => write((isOpen ? '\n' : '') + lines.map((line) => `${line}\n`).join('')),
    setStatus() {},
    close: () => reader.close(),
  };
}

const FRAME_MS = 16;

/** The live area is the line editor's prompt, so that the editor does all the measuring and redrawing. */
function terminalScreen(listeners: Listeners, history: readonly string[]): Screen {
  const pastes = createPastes();
  const keys = new PassThrough();
  const editor = createInterface({
    input: keys,
    output: stdout,
    terminal: true,
    history: history.map(pastes.label),
    historySize: 500,
    removeHistoryDuplicates: true,
  });
  let unwritten = '';
  let status = '';
  let begun = '';
  let frame: NodeJS.Timeout | undefined;
  let isClosed = false;

  const erase = (rows: number) => `${rows > 0 ? `\x1b[${rows}A` : ''}\r\x1b[J`;

  function draw(): void {
    clearTimeout(frame);
    frame = undefined;
    if (isClosed) return;
    const end = unwritten.lastIndexOf('\n') + 1;
    const { rows } = editor.getCursorPos();
    // The editor goes up by as many rows as it last drew, so that many are left blank for it.
    if (end > 0) stdout.write(erase(rows) + unwritten.slice(0, end) + '\n'.repeat(rows));
    unwritten = unwritten.slice(end);
    const open = unwritten.slice(-(stdout.columns * stdout.rows) / 3);
    editor.setPrompt(`${open && `${open}\n`}${status}\n${begun ? '… ' : '> '}`);
    editor.prompt(true);
  }

  function write(text: string): void {
    unwritten += text;
    frame ??= setTimeout(draw, FRAME_MS);
  }

  const lines: Screen['lines'] = (added) =>
    write((/[^\n]$/.test(unwritten) ? '\n' : '') + added.map((line) => `${line}\n`).join(''));

  const onKeys = (chunk: string) => {
    // What was entered is shown when its turn comes, so the editor's own copy is wiped as it is sent.
    for (const piece of pastes.filter(chunk).split(/(\r\n?|\n)/)) {
      if (!/^[\r\n]/.test(piece)) {
        keys.write(piece);
        continue;
      }
      if (editor.line) keys.write('\x05');
      const { rows } = editor.getCursorPos();
      editor.prependOnceListener('line', () => stdout.write(erase(rows + 1)));
      keys.write('\r');
    }
  };
  editor.on('line', (line) => {
    const whole = begun + pastes.expand(line);
    begun = line.endsWith('\\') ? `${whole.slice(0, -1)}\n` : '';
    editor.prompt();
    if (!begun) listeners.onLine(whole);
    draw();
  });
  editor.on('SIGINT', () => {
    if (listeners.isBusy() || !(editor.line || begun)) return listeners.onInterrupt();
    begun = '';
    keys.write('\x05\x15');
    draw();
  });
  editor.on('SIGTSTP', () => {
    takeTerminal(false);
    process.once('SIGCONT', () => takeTerminal(true)).kill(process.pid, 'SIGTSTP');
  });

  function takeTerminal(taken: boolean): void {
    stdin.setRawMode(taken);
    stdout.write(taken ? '\x1b[?2004h' : '\x1b[?2004l');
    if (taken) draw();
  }

  editor.on('close', () => {
    stdout.write(erase(editor.getCursorPos().rows) + unwritten);
    isClosed = true;
    unwritten = '';
    takeTerminal(false);
    stdin.off('data', onKeys).pause();
    listeners.onEnd();
  });
  stdin.setEncoding('utf8').on('data', onKeys).resume();
  editor.setPrompt('');
  takeTerminal(true);

  return {
    write,
    lines,
    setStatus(text) {
      status = text;
      write('');
    },
    close() {
      lines([]);
      if (!isClosed) editor.close();
    },
  };
}

export const isTerminal = (): boolean => stdin.isTTY && stdout.isTTY;

/** `history` is newest first. */
export const openScreen = (listeners: Listeners, history: readonly string[]): Screen =>
  isTerminal() ? terminalScreen(listeners, history) : plainScreen(listeners);
