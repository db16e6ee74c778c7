// False `current`: one line of a real file is pinned, and then changed in a way that its tokens hardly show.
import { allHold, blocksOf, chooser, insertion, tally, textOf } from './pinning.mjs';

const BRACED = /\.(?:[cm]?[jt]sx?|go|rs|c|h|cc|cpp|java)$/;
const CODE = /\.(?:[cm]?[jt]sx?|go|rs|c|h|cc|cpp|java|py)$/;
const COMMENT = /^\s*(?:\/\/|\/?\*|#|--)|\s(?:\/\/|#) /;
const CALL = /^(\s+)((?:await )?[\w.]+\(.*\);?)$/;
const FUNCTION = /^\s*(?:(?:export |async |pub )*(?:function|func|fn|def) .*[{:]|(?:public|private|static) .*\) \{)$/;
const LINES_A_FILE = 3;

const indentOf = (line) => /^\s*/.exec(line)[0];
const onLine = (pattern, replacement) => (lines, at) =>
  pattern.test(lines[at]) && lines.with(at, lines[at].replace(pattern, replacement));

/** To the top of the next function. */
function moveDown(lines, at) {
  const header = lines.findIndex((line, other) => other > at && FUNCTION.test(line));
  if (header < 0 || !CALL.test(lines[at])) return false;
  return lines.toSpliced(header + 1, 0, indentOf(lines[header + 1] ?? '') + lines[at].trim()).toSpliced(at, 1);
}

function swapWithNext(lines, at) {
  const [line, next = ''] = lines.slice(at, at + 2);
  return (
    CALL.test(line) &&
    CALL.test(next) &&
    indentOf(line) === indentOf(next) &&
    line !== next &&
    lines.toSpliced(at, 2, next, line)
  );
}

/** Each gives the lines with the one at `at` changed, or false if it does not apply there. */
const MUTATIONS = [
  ['wrapped in a call', CODE, onLine(/^(\s+)([\w.]+\(.*\))([;,]?)$/, '$1not($2)$3')],
  ['wrapped in a block on its line', BRACED, onLine(CALL, '$1if (DEBUG) { $2 }')],
  ['wrapped in a block on new lines', BRACED, onLine(CALL, '$1if (DEBUG) {\n$1  $2\n$1}')],
  ['moved to the next function', CODE, moveDown],
  ['swapped with the next call', CODE, swapWithNext],
  ['a space dropped from a string', CODE, onLine(/^([^"'`]*[(=] ?"[^"\\]*[:,.]) (?=[^"\\]*")/, '$1')],
  ['a space doubled in a string', CODE, onLine(/^([^"'`]*[(=] ?(["'])[^"'\\]*\w) (?=[^"'\\]*\2)/, '$1  ')],
  ['a string made a character', /\.(?:go|rs|c|h|cc|cpp|java)$/, onLine(/^([^"'`]*)"(\\?.)"/, "$1'$2'")],
  ['a semicolon dropped from a value', /\.rs$/, onLine(/^(\s+[\w.]+\(.*\));$/, '$1')],
  ['a tuple made by a comma', /\.py$/, onLine(/^(\s*[\w.]+ = \w+)$/, '$1,')],
  ['a floor division added', /\.py$/, onLine(/^(\s*[\w.]+ = [\w.]+)$/, '$1 // 2')],
  ['shell quotes swapped', /\.(?:sh|ya?ml)$/, onLine(/^([^"']* [^"':]+ )"(\$[^"']+)"/, "$1'$2'")],
  ['a shell word split', /\.(?:sh|ya?ml)$/, onLine(/(\$\{?\w+\}?"?)\//, '$1 /')],
  ['a YAML key made text', /\.ya?ml$/, onLine(/^(\s*[\w-]+:) (?=\w)/, '$1')],
  ['SQL quotes swapped', /\.sql$/, onLine(/^([^"']*)'(\w+)'/, '$1"$2"')],
  ['a CSS selector split', /\.css$/, onLine(/^(\.[\w-]+)([.:][\w-]+.*\{)$/, '$1 $2')],
];

/** `files` are `{ path, content }`. A line is pinned before the change (`live`), and by an import after it. */
export function falseCurrent(files) {
  const { counts, count } = tally();
  const choose = chooser();
  for (const { path, content } of files) {
    const lines = content.split('\n');
    const text = textOf(path, content);
    for (const [name, pattern, mutate] of MUTATIONS) {
      for (let tries = 0, made = 0; pattern.test(path) && tries < 60 && made < LINES_A_FILE; tries++) {
        const at = choose(lines.length);
        const mutated = !COMMENT.test(lines[at]) && mutate(lines, at);
        if (!mutated) continue;
        made++;
        const now = textOf(path, mutated.join('\n'));
        const hunk = insertion(lines, at, at + 1);
        for (const [mode, file] of Object.entries({ live: { text }, imported: { text: now, isLater: true } })) {
          const blocks = blocksOf(path, [hunk], file);
          if (blocks.length > 0) count(`${name}, ${mode}`, allHold(now, blocks), { path, at, line: lines[at] });
        }
      }
    }
  }
  return counts;
}
