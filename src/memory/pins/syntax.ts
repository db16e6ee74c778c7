// The little that pins must know of each language: its block comments, and whether indentation has a meaning.

import { type Grammar, grammarFor } from './grammars';

export interface Syntax {
  grammar: Grammar;
  /** Finds the block comments, as group 1. It also matches strings and line comments, to skip openers inside them. */
  comments?: RegExp;
  /** With `depth`, a line keeps its meaning when the whole file is indented by another step. */
  indentation?: 'depth' | 'exact';
  /** A whole expression may be wrapped in brackets, and indentation inside brackets has no meaning. */
  wraps?: boolean;
}

export const STRING = String.raw`"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'`;

const between = (open: string, close: string) => `${open}[^]*?(?:${close}|(?![^]))`;
const comments = (blocks: readonly string[], skipped = '(?!)') => new RegExp(`(${blocks.join('|')})|${skipped}`, 'gm');

/** After anything else, a slash and a star are more likely part of a glob or a pattern. */
const SLASH_STAR = between(String.raw`(?<![^\s{};(),])/\*`, String.raw`\*/`);
const IF_ZERO = between(String.raw`^#\s*if 0\b`, String.raw`^#\s*(?:endif|else|elif)`);
const MARKUP = between('<!--', '-->');
const STRINGS_AND_LINE_COMMENTS = `${STRING}|//.*|\`[^\`\\n]*\``;

/** Each row names extensions, or whole file names. */
const LANGUAGES: readonly { names: string; syntax: () => Omit<Syntax, 'grammar'> }[] = [
  {
    names: 'js jsx mjs cjs ts tsx mts cts',
    syntax: () => ({ comments: comments([SLASH_STAR], STRINGS_AND_LINE_COMMENTS), wraps: true }),
  },
  {
    names: 'c h cc cpp cxx hh hpp m mm cu',
    syntax: () => ({ comments: comments([SLASH_STAR, IF_ZERO], STRINGS_AND_LINE_COMMENTS) }),
  },
  {
    names:
      'go rs java kt kts scala groovy gradle cs swift dart php sol proto tf hcl sql css scss less jsonc json5 nix v sv',
    syntax: () => ({ comments: comments([SLASH_STAR], STRINGS_AND_LINE_COMMENTS) }),
  },
  { names: 'html htm vue svelte astro', syntax: () => ({ comments: comments([MARKUP, SLASH_STAR]) }) },
  { names: 'xml svg md mdx csproj plist', syntax: () => ({ comments: comments([MARKUP], '`[^`\\n]*`') }) },
  {
    names: 'py pyi pyw pyx gd bzl bazel star mojo build workspace',
    syntax: () => ({
      comments: comments([between('"""', '"""'), between("'''", "'''")], `${STRING}|#.*`),
      indentation: 'depth',
      wraps: true,
    }),
  },
  { names: 'yaml yml sass styl pug jade haml slim coffee nim', syntax: () => ({ indentation: 'depth' }) },
  {
    names: 'hs elm purs',
    syntax: () => ({ comments: comments([between(String.raw`\{-`, String.raw`-\}`)]), indentation: 'depth' }),
  },
  {
    names: 'fs fsx',
    syntax: () => ({ comments: comments([between(String.raw`\(\*\s`, String.raw`\*\)`)]), indentation: 'depth' }),
  },
  { names: 'mk makefile gnumakefile', syntax: () => ({ indentation: 'exact' }) },
  { names: 'rb', syntax: () => ({ comments: comments([between('^=begin', '^=end')]) }) },
  { names: 'lua', syntax: () => ({ comments: comments([between(String.raw`--\[\[`, String.raw`\]\]`)]) }) },
  { names: 'ps1 psm1', syntax: () => ({ comments: comments([between('<#', '#>')]) }) },
];

export function syntaxForPath(path: string): Syntax {
  const name = path.slice(Math.max(path.lastIndexOf('.'), path.lastIndexOf('/')) + 1).toLowerCase();
  return { grammar: grammarFor(name), ...LANGUAGES.find(({ names }) => ` ${names} `.includes(` ${name} `))?.syntax() };
}

/** Of any language. Most files have none, and need no closer look. */
const COMMENT_OPENER = /\/\*|if 0|<!--|"""|'''|\{-|\(\*\s|=begin|--\[\[|<#/;

/**
 * For each line, whether it begins inside a block comment.
 * Lines that start with `*` are left out: their tokens show it.
 */
export function commentedLines(lines: readonly string[], source: string, { comments }: Syntax): boolean[] {
  const inside = lines.map(() => false);
  let line = 0;
  let start = 0;
  for (const { 1: comment, index } of comments && COMMENT_OPENER.test(source) ? source.matchAll(comments) : []) {
    if (!comment) continue;
    for (; start < index + comment.length; start += (lines[line++]?.length ?? 0) + 1)
      inside[line] = start > index && !/^\s*\*(?:\s|\/|$)/.test(lines[line] ?? '');
  }
  return inside;
}

/** A tab counts as 100, so that it never equals a usual run of spaces. */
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
      const code = commented[at]
        ? (/(?:"""|''')(.*)/.exec(line)?.[1] ?? '')
        : line.replace(/(?:"""|''').*/, afterTripleQuoted);
      for (const [bracket] of code.replace(NOT_CODE, '').matchAll(/[()[\]{}]/g))
        brackets = Math.max(0, brackets + ('([{'.includes(bracket) ? 1 : -1));
    }
    if (isFree) return undefined;
    // In YAML a list item is nested under its key even at the same indentation, and the text after its
    // dash under the item.
    const dash = /^\s*- +/.exec(line)?.[0].length;
    const width = indentWidth(line) + (dash ? 0.5 : 0);
    while ((above.at(-1) ?? -1) >= width) above.pop();
    const depth = above.length;
    above.push(width, ...(dash ? [dash] : []));
    return depth;
  });
}

/** The code after a triple-quoted string that ends on the line where it began. */
const afterTripleQuoted = (rest: string) => rest.split(rest.slice(0, 3))[2] ?? '';
