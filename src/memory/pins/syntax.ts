// The little that pins must know of each language: what switches lines off, and whether indentation has a meaning.

export interface Syntax {
  /** Finds the block comments, as group 1. What else it matches, such as a string, cannot open one. */
  comments?: RegExp;
  /** With `depth`, a line keeps its meaning when the whole file is indented by another step. */
  indentation?: 'depth' | 'exact';
  /** Brackets are free to wrap a whole expression, and the lines inside any bracket are indented at will. */
  wraps?: boolean;
}

export const STRING = String.raw`"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'`;

const between = (open: string, close: string) => `${open}[^]*?(?:${close}|(?![^]))`;
const comments = (blocks: readonly string[], passed = '(?!)') => new RegExp(`(${blocks.join('|')})|${passed}`, 'gm');

/** After anything else, a slash and a star are more likely part of a glob or a pattern. */
const STARRED = between(String.raw`(?<![^\s{};(),])/\*`, String.raw`\*/`);
const IF_ZERO = between(String.raw`^#\s*if 0\b`, String.raw`^#\s*(?:endif|else|elif)`);
const MARKUP = between('<!--', '-->');
const SLASHED = `${STRING}|//.*|\`[^\`\\n]*\``;

/** Each row names extensions, or whole file names. */
const LANGUAGES: readonly (readonly [names: string, syntax: () => Syntax])[] = [
  ['js jsx mjs cjs ts tsx mts cts', () => ({ comments: comments([STARRED], SLASHED), wraps: true })],
  ['c h cc cpp cxx hh hpp m mm cu', () => ({ comments: comments([STARRED, IF_ZERO], SLASHED) })],
  [
    'go rs java kt kts scala groovy gradle cs swift dart php sol proto tf hcl sql css scss less jsonc json5 nix v sv',
    () => ({ comments: comments([STARRED], SLASHED) }),
  ],
  ['html htm vue svelte astro', () => ({ comments: comments([MARKUP, STARRED]) })],
  ['xml svg md mdx csproj plist', () => ({ comments: comments([MARKUP], '`[^`\\n]*`') })],
  [
    'py pyi pyw pyx gd bzl bazel star mojo build workspace',
    () => ({
      comments: comments([between('"""', '"""'), between("'''", "'''")], `${STRING}|#.*`),
      indentation: 'depth',
      wraps: true,
    }),
  ],
  ['yaml yml sass styl pug jade haml slim coffee nim', () => ({ indentation: 'depth' })],
  ['hs elm purs', () => ({ comments: comments([between(String.raw`\{-`, String.raw`-\}`)]), indentation: 'depth' })],
  ['fs fsx', () => ({ comments: comments([between(String.raw`\(\*\s`, String.raw`\*\)`)]), indentation: 'depth' })],
  ['mk makefile gnumakefile', () => ({ indentation: 'exact' })],
  ['rb', () => ({ comments: comments([between('^=begin', '^=end')]) })],
  ['lua', () => ({ comments: comments([between(String.raw`--\[\[`, String.raw`\]\]`)]) })],
  ['ps1 psm1', () => ({ comments: comments([between('<#', '#>')]) })],
];

export function syntaxForPath(path: string): Syntax {
  const name = path.slice(Math.max(path.lastIndexOf('.'), path.lastIndexOf('/')) + 1).toLowerCase();
  return LANGUAGES.find(([names]) => ` ${names} `.includes(` ${name} `))?.[1]() ?? {};
}

/** For each line, whether it begins inside a block comment. One that opens with a star says so itself, and is left out. */
export function commentedLines(lines: readonly string[], { comments }: Syntax): boolean[] {
  const inside = lines.map(() => false);
  let line = 0;
  let start = 0;
  for (const { 1: comment, index } of comments ? lines.join('\n').matchAll(comments) : []) {
    if (!comment) continue;
    for (; start < index + comment.length; start += (lines[line++]?.length ?? 0) + 1)
      inside[line] = start > index && !/^\s*\*(?:\s|\/|$)/.test(lines[line] ?? '');
  }
  return inside;
}

/** A tab counts for more than any run of spaces that could be taken for it. */
export function indentWidth(line: string): number {
  let width = 0;
  for (let at = line[0] === '\ufeff' ? 1 : 0; line[at] === ' ' || line[at] === '\t'; at++)
    width += line[at] === '\t' ? 100 : 1;
  return width;
}

const NOT_CODE = new RegExp(`${STRING}|#.*`, 'g');

/** For each line, how many others it is nested under. Undefined where its indentation means nothing. */
export function indentDepths(lines: readonly string[], commented: readonly boolean[], { wraps }: Syntax) {
  const above: number[] = [];
  let brackets = 0;
  return lines.map((line, at) => {
    const isFree = brackets > 0 || commented[at] || /^\s*(?:#|$)/.test(line);
    if (wraps) {
      const code = commented[at] ? (/(?:"""|''')(.*)/.exec(line)?.[1] ?? '') : line.replace(/(?:"""|''').*/, closed);
      for (const [bracket] of code.replace(NOT_CODE, '').matchAll(/[()[\]{}]/g))
        brackets = Math.max(0, brackets + ('([{'.includes(bracket) ? 1 : -1));
    }
    if (isFree) return undefined;
    // An item of a list is under its key, indented or not, and what follows its dash is under it.
    const dash = /^\s*- +/.exec(line)?.[0].length;
    const width = indentWidth(line) + (dash ? 0.5 : 0);
    while ((above.at(-1) ?? -1) >= width) above.pop();
    const depth = above.length;
    above.push(width, ...(dash ? [dash] : []));
    return depth;
  });
}

/** What follows a long string that ends on the line where it began. */
const closed = (rest: string) => rest.split(rest.slice(0, 3))[2] ?? '';
