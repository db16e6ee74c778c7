import { errorCode, errorMessage } from '../base/errors';
import { printable } from '../base/text';

/** Runs a command-line program: an error becomes one line on stderr and exit code 1. */
export function runProgram(name: string, main: (argv: string[]) => Promise<unknown>): void {
  const argv = process.argv.slice(2);
  main(argv).catch((error: unknown) => {
    // A reader such as `head` may close the pipe before the end.
    if (errorCode(error) === 'EPIPE') return;
    const detail = argv.includes('--verbose') && error instanceof Error ? error.stack : undefined;
    process.stderr.write(`${name}: ${printable(detail ?? errorMessage(error))}\n`);
    process.exitCode = 1;
  });
}
