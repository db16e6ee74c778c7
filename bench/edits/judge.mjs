// Gives gro's `edit` real edits, as they were made and with a model's usual slips, and compares the results.
import { loadSource } from '../load-source.mjs';

const { decodeFile, encodeFile, planEdit, reviseParts } = loadSource(
  ['text-file', 'plan-edit', 'revise'].map((name) => `runtime/files/${name}`),
);

const indents = (text) => text.match(/^[ \t]*(?=\S)/gm) ?? [];
const reindent = (change) => (text) => text.replace(/^[ \t]+/gm, change);
const shallowest = ({ old, new: next }) => Math.min(...indents(`${old}\n${next}`).map(({ length }) => length));

/** Each gives the function that spoils both the old and the new text. `pick` chooses from a list, by a seed. */
const SLIPS = {
  'trailing spaces': (_, pick) => (text) => text.replace(/(?<=\S)(?=\n)/g, () => pick(['', ' ', '  '])),
  'spaces for tabs'(_, pick) {
    const tab = ' '.repeat(pick([2, 4, 8]));
    return reindent((indent) => indent.replaceAll('\t', tab));
  },
  'tabs for spaces'({ file }) {
    const unit = /^ {2}[^ *]/m.test(file) ? '  ' : '    ';
    return reindent((indent) => indent.replaceAll(unit, '\t'));
  },
  'moved left': (edit) => reindent((indent) => indent.slice(shallowest(edit))),
  'moved right':
    ({ file }) =>
    (text) =>
      text.replace(/^(?=.*\S)/gm, /^\t/m.test(file) ? '\t' : '  '),
  'curly quotes': () => (text) => text.replace(/"([^"\n]*)"/g, '“$1”').replaceAll("'", '’'),
};

function apply(edit) {
  const file = decodeFile(Buffer.from(edit.file));
  try {
    const { replacements, looseAt } = planEdit(file, edit);
    const text = encodeFile(file, reviseParts(file, replacements)).toString();
    return { text, looseAt, start: replacements[0].start };
  } catch (error) {
    return { error: error.message };
  }
}

const lineAt = (file, offset) => file.slice(0, offset).split('\n').length;
const withoutSpacing = (text) => text.replace(/[ \t]/g, '').replace(/[“”]/g, '"').replaceAll('’', "'");

function verdict(edit, result) {
  if (result.error) return 'refused';
  if (result.text === edit.file.replaceAll(edit.old, () => edit.new)) return 'same bytes';
  if (lineAt(edit.file, result.start) !== lineAt(edit.file, edit.file.indexOf(edit.old))) return 'wrong place';
  const expected = edit.file.replaceAll(edit.old, () => edit.new);
  return withoutSpacing(result.text) === withoutSpacing(expected) ? 'other spacing' : 'other text';
}

function judgeFailed(edit) {
  const { error } = apply(edit);
  if (!error) return 'applied';
  const from = lineAt(edit.file, edit.file.indexOf(edit.retry.old));
  const shown = [...error.matchAll(/^(\d+)\t/gm)].map(([, line]) => Number(line));
  const isShown = shown.some((line) => line >= from && line < from + edit.retry.old.split('\n').length);
  return isShown ? "refused, showing the retry's lines" : 'refused';
}

/** Counts of verdicts for each kind of edit. `inspect` gets every case. */
export function judgeEdits({ applied, failed }, inspect = () => {}) {
  const table = {};
  function count(kind, outcome, ...details) {
    table[kind] = { ...table[kind], [outcome]: (table[kind]?.[outcome] ?? 0) + 1 };
    inspect(kind, outcome, ...details);
  }
  let seed = 1;
  function pick(list) {
    seed = (seed * 48_271) % 2_147_483_647;
    return list[seed % list.length];
  }
  for (const edit of applied.filter(({ file, old }) => old && file.includes(old) && !file.includes('\r'))) {
    const asMade = apply(edit);
    count('as made', verdict(edit, asMade), edit, edit, asMade);
    for (const [kind, slip] of edit.all ? [] : Object.entries(SLIPS)) {
      const spoil = slip(edit, pick);
      const spoilt = { ...edit, old: spoil(edit.old), new: spoil(edit.new) };
      if (spoilt.old === edit.old) continue;
      const result = apply(spoilt);
      count(
        edit.file.includes(spoilt.old) ? 'slipped, but still exact' : kind,
        verdict(edit, result),
        edit,
        spoilt,
        result,
      );
    }
  }
  // One that occurs in the retry's file failed on an earlier version of it, which is not on record.
  for (const edit of failed.filter(({ file, old }) => !file.includes(old)))
    count('failed', judgeFailed(edit), edit, edit, apply(edit));
  return table;
}
