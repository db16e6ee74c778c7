/** Text that a POSIX shell reads back as this one word. */
export const quoteWord = (word: string): string =>
  /^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** The script for a command that a host gives as a list of arguments. For `bash -lc SCRIPT` that is SCRIPT. */
export function scriptFromArgv(argv: readonly string[]): string {
  const [program = '', option = '', script] = argv;
  const isShell = /\b(?:(?:ba|da|z|k|pw)?sh|powershell)(?:\.exe)?$/i.test(program) && /^-(?:l?c|Command)$/.test(option);
  return isShell && script !== undefined ? script : argv.map(quoteWord).join(' ');
}
