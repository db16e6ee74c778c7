import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planEdit } from './plan-edit';
import { reviseParts, reviseWhole } from './revise';
import { decodeFile, encodeFile, plainText, type TextFile } from './text-file';

const open = (bytes: Buffer) => decodeFile(bytes) as TextFile;

function editBytes(bytes: Buffer, old: string, next: string, all = false): Buffer {
  const file = open(bytes);
  return encodeFile(file, reviseParts(file, planEdit(file, { path: 'f', old, new: next, all }).replacements));
}

const edit = (text: string, old: string, next: string) => editBytes(Buffer.from(text), old, next).toString();

const piece = fc.constantFrom('a', ' ', '\n', '\r\n', '\r', '\xe9', '\x81', '\x93', '\xc3\xa9', '\xef\xbb\xbf', '\xff');
const anyBytes = fc.array(piece, { maxLength: 30 }).map((pieces) => Buffer.from(pieces.join(''), 'latin1'));

test('writing back what was read gives the same bytes', () => {
  const property = fc.property(anyBytes, (bytes) => {
    const file = open(bytes);
    expect(encodeFile(file, reviseWhole(file, plainText(file)))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('an edit changes no byte outside what it replaces', () => {
  const property = fc.property(anyBytes, anyBytes, (head, tail) => {
    const around = (word: string) => Buffer.concat([head, Buffer.from(word), tail]);
    expect(editBytes(around('OLD'), 'OLD', 'NEW')).toEqual(around('NEW'));
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test.each([
  ['trailing spaces', 'a  \nb \nc\n', 'a\nb\nc', 'a\nB\nc', 'a  \nB\nc\n'],
  ['a no-break space', 'Wait 5\xa0s.\n', 'Wait 5 s.', 'Rest 5 s.', 'Rest 5\xa0s.\n'],
  ['added trailing spaces', 'a\nb\n', 'a \nb ', 'a \nB ', 'a\nB\n'],
  [
    'spaces for tabs',
    'f {\n\tif {\n\t\tx\n\t}\n}\n',
    '    if {\n        x',
    '    if {\n        y {\n            z',
    'f {\n\tif {\n\t\ty {\n\t\t\tz\n\t}\n}\n',
  ],
  ['tabs for spaces', 'f:\n  x\n', '\tx', '\tif y:\n\t\tx', 'f:\n  if y:\n    x\n'],
  ['no indentation', 'f:\n    a\n    b\n', 'a\nb\n', 'a\nif c:\n    b\n', 'f:\n    a\n    if c:\n        b\n'],
  [
    'a narrower unit',
    'f:\n    if a:\n        b\n',
    '  if a:\n    b',
    '  if a:\n    for c:\n      b',
    'f:\n    if a:\n        for c:\n            b\n',
  ],
  ['one shallow line', 'f:\n    a\n', '  a', '  a\n  b', 'f:\n    a\n    b\n'],
  ['a short first indent', '\t\t"a"\n\t\tb\n', '\t“a”\n\t\tb', '\tz\n\t\t\ty\n\t\tb', '\t\tz\n\t\t\ty\n\t\tb\n'],
  ['a bare first line', 'f:\n    a \n    b\n', 'a\n    b', 'z\n    a\n    b', 'f:\n    z\n    a\n    b\n'],
  ['straight quotes', 'He said “it’s one”.\n', 'said "it\'s one"', 'said "it\'s two"', 'He said “it’s two”.\n'],
  ['curly quotes', 'x = "a";\n', 'x = “a”', 'x = “b” + “c”', 'x = "b" + "c";\n'],
  ['a deleted line', 'a\n\tb\nc\n', '  b\n', '', 'a\nc\n'],
  ['mixed endings', 'a\r\nb\nb\r\nc', 'a\nb\n', 'a\n', 'a\r\nb\r\nc'],
  ['a final newline that is asked for', 'a\r\nb', 'b', 'b\n', 'a\r\nb\r\n'],
])('an edit copes with %s', (_, text, old, next, expected) => {
  expect(edit(text, old, next)).toBe(expected);
});

test('an edit that could mean two places, or none, is refused with the lines', () => {
  expect(() => edit('\ta\n\tb\n\t\ta\n\t\tb\n', ' a\n b', '')).toThrow(/nearly matches at lines 1, 3/);
  expect(() => edit('a\na\na\n', 'a\na', '')).toThrow(/2 times in f, at lines 1, 2/);
  expect(() => edit('\tx = 10\n', '  x = 1', '')).toThrow(/does not occur/);
  expect(() => edit('say("a  b")\n', 'say("a b")', '')).toThrow(/does not occur/);
  const long = Array.from({ length: 500 }, (_, at) => (at === 300 ? 'const taxRate = 0.2;' : `const v${at} = 0;`));
  expect(() => edit(long.join('\n'), 'const taxRate = 0.1;', '')).toThrow(
    /nearest lines:\n299\t.*\n.*\n301\tconst taxRate/,
  );
});
