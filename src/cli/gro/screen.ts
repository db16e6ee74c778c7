// The terminal. Finished lines scroll away above a live area: the line being written, a status and the input.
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

export interface ScreenListeners {
  onLine(line: string): void;
  /** Ctrl-C, with nothing typed or while `isBusy`. */
  onInterrupt(): void;
  /** The input has ended. */
  onEnd(): void;
  isBusy(): boolean;
}

const { stdin, stdout } = process;

/** For input or output that is not a terminal: each line is a prompt, and nothing is redrawn. */
function plainScreen({ onLine, onInterrupt, onEnd }: ScreenListeners): Screen {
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
function terminalScreen(listeners: ScreenListeners, history: readonly string[]): Screen {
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
  /** The lines of the prompt that ended in a backslash. */
  let earlierLines = '';
  let frame: NodeJS.Timeout | undefined;
  let isClosed = false;

  const erase = (rows: number) => `${rows > 0 ? `\x1b[${rows}A` : ''}\r\x1b[J`;

  function draw(): void {
    clearTimeout(frame);
    frame = undefined;
    if (isClosed) return;
    const end = unwritten.lastIndexOf('\n') + 1;
    const { rows } = editor.getCursorPos();
    // Readline redraws by moving up as many rows as it last drew, so that many blank rows are left for it.
    if (end > 0) stdout.write(erase(rows) + unwritten.slice(0, end) + '\n'.repeat(rows));
    unwritten = unwritten.slice(end);
    const open = unwritten.slice(-(stdout.columns * stdout.rows) / 3);
    editor.setPrompt(`${open && `${open}\n`}${status}\n${earlierLines ? '… ' : '> '}`);
    editor.prompt(true);
  }

  function write(text: string): void {
    unwritten += text;
    frame ??= setTimeout(draw, FRAME_MS);
  }

  const lines: Screen['lines'] = (added) =>
    write((/[^\n]$/.test(unwritten) ? '\n' : '') + added.map((line) => `${line}\n`).join(''));

  const onKeys = (chunk: string) => {
    // A prompt is echoed when its turn starts, so Enter erases readline's copy of it. \x05 is Ctrl-E, the line's end.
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
    const whole = earlierLines + pastes.expand(line);
    earlierLines = line.endsWith('\\') ? `${whole.slice(0, -1)}\n` : '';
    editor.prompt();
    if (!earlierLines) listeners.onLine(whole);
    draw();
  });
  editor.on('SIGINT', () => {
    if (listeners.isBusy() || !(editor.line || earlierLines)) return listeners.onInterrupt();
    earlierLines = '';
    // Ctrl-E and Ctrl-U, which clear the line.
    keys.write('\x05\x15');
    draw();
  });
  editor.on('SIGTSTP', () => {
    setRawInput(false);
    process.once('SIGCONT', () => setRawInput(true)).kill(process.pid, 'SIGTSTP');
  });

  /** Raw mode and bracketed paste. */
  function setRawInput(isOn: boolean): void {
    stdin.setRawMode(isOn);
    stdout.write(isOn ? '\x1b[?2004h' : '\x1b[?2004l');
    if (isOn) draw();
  }

  editor.on('close', () => {
    stdout.write(erase(editor.getCursorPos().rows) + unwritten);
    isClosed = true;
    unwritten = '';
    setRawInput(false);
    stdin.off('data', onKeys).pause();
    listeners.onEnd();
  });
  stdin.setEncoding('utf8').on('data', onKeys).resume();
  editor.setPrompt('');
  setRawInput(true);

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
export const openScreen = (listeners: ScreenListeners, history: readonly string[]): Screen =>
  isTerminal() ? terminalScreen(listeners, history) : plainScreen(listeners);
