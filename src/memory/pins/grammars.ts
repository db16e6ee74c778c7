// What each language gives a meaning to, among the things that the token stream leaves out. A language with no row
// tolerates nothing but its line endings. Stored pins hold hashes of what these rules select, so a change to a row
// turns the pins that it affects to `changed`.
import type { Lexer } from './mask';
import {
  anyOf,
  between,
  CHARACTER,
  DOUBLE,
  heredoc,
  interpolated,
  literals,
  multiline,
  NO_APOSTROPHE,
  REGEX,
  raw,
  SINGLE,
  SLASHES,
  sticky,
  triple,
} from './patterns';

export interface Grammar extends Lexer {
  /** Sticky, and tried on the mask at the gap between two tokens of code. Matches if the gap has a meaning. */
  gap?: RegExp;
  /** The same, for what follows a span's last token. */
  end?: RegExp;
  /** In a gap, a line break is no more than a space. */
  folds?: boolean;
  /** What opens and closes a scope, besides brackets. Without it, brackets do not either. */
  nesting?: 'braces' | 'arms' | 'indentation' | 'outline' | 'shell' | 'sections';
  /** The header of an indented block ends in a colon. */
  hasColons?: boolean;
  /** Sticky. Matches a decorator, an annotation or an attribute, up to its bracket if it has one. */
  decorator?: RegExp;
  /** A comma makes a tuple of one: in brackets, or also without them. */
  tuples?: 'bracketed' | 'bare';
  /** The order of the lines in a block matters. */
  isOrdered?: boolean;
}

const ALWAYS = /^/;
/** Nothing in it is an escape, an interpolation or a quote. */
const PLAIN = /^(["'])[^\\$#@"']*\1$/;

/** `a - -b` is not `a --b`. */
const SPLIT_OPERATOR = raw`(?<=(?<sign>[-+&|/]))\s+\k<sign>`;
/** A statement ends here, and the next line is not its value. */
const BARE_JUMP = raw`(?<=\b(?:return|throw|raise|yield|break|continue))[ \t\r]*[;\n][;\s]*[^;\s})]`;
const SEMICOLON = raw`\s*;`;
const inBrackets = (depth: number): string => raw`\((?:[^()]${depth > 1 ? `|${inBrackets(depth - 1)}` : ''})*\)`;
const EMPTY_BODY = raw`(?=\s*;)(?<=(?:\bif|\bfor|(?<!\}\s*)\bwhile)\s*${inBrackets(4)})`;

const JS_TEXT = /[^`\\$]*(?:(?:\\.|\$(?!\{))[^`\\$]*)*(?:(`)|\$(\{))?/sy;
const SHELL_TEXT = /[^"\\$]*(?:(?:\\.|\$(?!\())[^"\\$]*)*(?:(")|\$(\())?/sy;
function pythonText(opening: string): RegExp {
  const quotes = opening.replace(/^\w+/, '');
  const other = quotes.length > 1 ? '[^\\\\{]' : '[^\\\\{\\n]';
  return sticky(raw`(?:(?!${quotes})${other}|\\[^{]?|\{\{)*(?:(${quotes})|(\{))?`);
}

const DOCSTRING = raw`(?=r?["']{3})(?<=(?:(?<![^])|:[ \t]*(?:#.*)?\r?\n)\s*)r?(?:${triple('"')}|${triple("'")})`;

/** In JSX, a space between two values or elements is shown. */
const JSX_SPACE = raw`(?<=\}|</\w+>)[ \t]+(?:\{(?!\.\.\.)|<\w)|(?<=</\w+>)[ \t]+\w`;

const script = (comment: string[], string: string[], ...gaps: string[]): Grammar => ({
  literals: literals({ comment, string: [DOUBLE, NO_APOSTROPHE, ...string], template: ['`'] }),
  template: () => JS_TEXT,
  swappable: /^["']/,
  decorator: /@[A-Z][\w.]*/y,
  gap: sticky(SPLIT_OPERATOR, BARE_JUMP, EMPTY_BODY, ...gaps),
  end: sticky(EMPTY_BODY),
  nesting: 'braces',
  isOrdered: true,
});

/** A formatter neither adds nor removes a semicolon, and the two quotes make different things. */
const likeC = (string: string[], ...gaps: string[]): Grammar => ({
  literals: literals({ string, comment: SLASHES }),
  gap: sticky(SPLIT_OPERATOR, SEMICOLON, ...gaps),
  end: sticky(SEMICOLON),
  decorator: /@[A-Z][\w.]*|#(?=\[)|(?<=^\s*)(?=\[[A-Z])/my,
  nesting: 'braces',
  isOrdered: true,
});

/** As C, but a line break ends a statement too. */
const likeGo = (string: string[], ...gaps: string[]): Grammar => ({
  ...likeC(string),
  gap: sticky(SPLIT_OPERATOR, BARE_JUMP, EMPTY_BODY, ...gaps),
  end: sticky(EMPTY_BODY),
});

/** Except after a jump, where rustfmt adds one, a semicolon discards the value of a block. */
const RUST_SEMICOLON = raw`(?=\s*;)(?<!\b(?:return|break|continue)\b[^;]{0,2000})`;

/** White space separates words. It is free only beside an operator, and a line break only where a command goes on. */
const SHELL_GAP = [
  raw`(?<=\d)[ \t]+[<>]|(?<=[$=<>])[ \t]+\(|(?<=(?<sign>[&|<>]))\s+\k<sign>|(?<=&)\s+>|(?<=\{)[ \t]+\}`,
  raw`(?<![|&<>({]|\b(?:then|do|else|in)|\(\))(?!\s*;;|[\s;]*(?:[|&<>()}]|(?:then|do)\b))[\s;]`,
];

const YAML_KEY = raw`(?:${DOUBLE}|${SINGLE}|[^\s"'#[{](?:[^\n:#]|:(?=\S)|(?<=\S)#)*):(?!\S)`;
const YAML_PLAIN = raw`^ *(?:- +){0,9}(?:${YAML_KEY} +|(?<=- )(?!${YAML_KEY}))(?![\s"'#[{&!*|>]|- )`;
const YAML_BLOCK = raw`[|>](?<=[:-] +.)[-+\d]*(?: +#.*)?(?<lines>(?:[ \t\r]*\n)+(?<step> +)\S.*(?:(?:[ \t\r]*\n)+\k<step>.*)*)`;

const FENCE = raw`^[ \t]*\`{3}`;
const FORMATTED_FENCE = raw`${FENCE}(?:[cm]?[jt]sx?|(?:java|type)script|json\w?|ya?ml|s?css|html|graphql|md|markdown)\b`;

/** Nothing within a line may change. Its indentation is left to `syntax.ts` and to the scopes. */
const verbatim = (nesting: Grammar['nesting']): Grammar => ({
  literals: literals({ string: [raw`\S.*`] }),
  gap: sticky(raw`\s`),
  nesting,
});

/** Each row names extensions, or whole file names. */
const GRAMMARS: readonly { names: string; grammar: () => Grammar }[] = [
  {
    names: 'js jsx mjs cjs ts tsx mts cts',
    grammar: () => script([raw`(?<!https?:)//.*`, ...SLASHES.slice(1)], [REGEX], JSX_SPACE),
  },
  {
    names: 'html htm vue svelte astro',
    grammar: () =>
      script(
        [between('<!--', '-->'), raw`(?<!\S)//.*`, between(raw`(?<!\S)/\*`, raw`\*/`)],
        [between(raw`<pre\b`, '</pre'), between(raw`<textarea\b`, '</textarea')],
      ),
  },
  {
    names: 'json jsonc json5',
    grammar: () => ({ literals: literals({ string: [DOUBLE, SINGLE], comment: SLASHES }), nesting: 'braces' }),
  },
  {
    names: 'css scss less',
    grammar: () => ({
      literals: literals({ string: [DOUBLE, SINGLE, raw`url\([^"')\n]*\)`], comment: SLASHES }),
      swappable: ALWAYS,
      // `a .b` is not `a.b`, and `0 -1px` is not `0 - 1px`.
      gap: sticky(raw`(?<=[\w)\]&*%])\s+(?:[.#[]|::?[a-z]|-[\w.])|(?<=[)\]])\s+\w`),
      folds: true,
      nesting: 'braces',
    }),
  },
  {
    names: 'c h cc cpp cxx hh hpp m mm cu',
    grammar: () =>
      likeC(
        [between(raw`R"(?<word>\w*)\(`, raw`\)\k<word>"`), DOUBLE, CHARACTER],
        raw`(?=[ \t]+\()(?<=#\s*define\s+\w+)`,
      ),
  },
  { names: 'java proto sol', grammar: () => likeC([triple('"'), DOUBLE, SINGLE]) },
  {
    names: 'cs',
    grammar: () =>
      likeC([
        between('"""', '"""'),
        '@\\$?"(?:[^"]|"")*"',
        `\\$${interpolated('"', raw`\{[^}\n]{0,500}\}`)}`,
        DOUBLE,
        CHARACTER,
      ]),
  },
  {
    names: 'dart',
    grammar: () => ({ ...likeC([triple('"'), triple("'"), interpolated('"'), interpolated("'")]), swappable: ALWAYS }),
  },
  {
    names: 'rs',
    grammar: () => ({
      ...likeC([between(raw`\bb?r(?<word>#*)"`, raw`"\k<word>`), multiline('"'), CHARACTER]),
      gap: sticky(SPLIT_OPERATOR, RUST_SEMICOLON),
      end: sticky(RUST_SEMICOLON),
      nesting: 'arms',
      tuples: 'bracketed',
    }),
  },
  {
    names: 'go',
    grammar: () => likeGo([between('`', '`'), DOUBLE, CHARACTER, raw`//go:.*\S`], raw`(?<=<)\s+-`),
  },
  {
    names: 'kt kts swift scala',
    grammar: () =>
      likeGo(
        [between('"""', '"""'), interpolated('"', raw`\$\{[^}\n]{0,500}\}|\\\([^)\n]{0,500}\)`), CHARACTER],
        raw`(?<=[\w)])[ \t]*\r?\n\s*\(`,
      ),
  },
  {
    names: 'groovy gradle',
    grammar: () => ({ ...likeGo([triple('"'), triple("'"), interpolated('"'), SINGLE]), swappable: PLAIN }),
  },
  {
    names: 'php',
    grammar: () => ({
      // `1 . 2` joins two numbers.
      ...likeC([], raw`(?<=\d)\s+\.\s*\d|(?<=\d\.)\s+\d`),
      literals: literals({
        string: [heredoc('<<<[ \\t]*'), multiline('"'), multiline("'"), between(raw`(?<=\?>)`, raw`(?=<\?)`)],
        comment: [...SLASHES, raw`#(?!\[).*`],
      }),
      swappable: PLAIN,
    }),
  },
  {
    names: 'tf tfvars hcl',
    grammar: () => ({
      literals: literals({ string: [heredoc('<<-?'), interpolated('"')], comment: [...SLASHES, '#.*'] }),
      gap: sticky(raw`(?<=\w)[ \t]+-`),
      nesting: 'braces',
    }),
  },
  {
    names: 'sql',
    grammar: () => ({
      ...likeC([]),
      literals: literals({
        comment: ['--.*', ...SLASHES.slice(1)],
        string: [between("'", "'"), '"[^"\\n]*"', '`.*?`'],
      }),
      isOrdered: false,
    }),
  },
  {
    names: 'py pyi pyw pyx bzl bazel star',
    grammar: () => ({
      literals: literals({
        // A formatter indents and trims a docstring.
        comment: ['#.*', DOCSTRING],
        template: [raw`\b(?:[fF][rR]?|[rR][fF])(?:"""|'''|"|')`],
        string: [triple('"'), triple("'"), DOUBLE, SINGLE],
      }),
      template: pythonText,
      swappable: ALWAYS,
      gap: sticky(BARE_JUMP),
      nesting: 'indentation',
      hasColons: true,
      decorator: /@[\w.]+/y,
      tuples: 'bare',
      isOrdered: true,
    }),
  },
  {
    names: 'rb rake gemspec gemfile rakefile',
    grammar: () => ({
      literals: literals({
        comment: [between('^=begin', '^=end'), '#.*'],
        string: [
          heredoc('<<[~-]?(?=\\W?[A-Z])'),
          interpolated('"'),
          SINGLE,
          REGEX,
          raw`%[qQwWir]?(?:\(.{0,500}?\)|\[.{0,500}?\]|\{.{0,500}?\})`,
        ],
      }),
      swappable: PLAIN,
      // With the space, `a (1)`, `a [1]`, `a -1` and `a ?b` pass an argument.
      gap: sticky(BARE_JUMP, raw`(?<=[\w?!])[ \t]+(?:[([]|[-+*&%:?!][\w@$([])`),
      nesting: 'indentation',
      tuples: 'bare',
      isOrdered: true,
    }),
  },
  {
    names: 'lua',
    grammar: () => ({
      literals: literals({
        comment: [between(raw`--\[\[`, raw`\]\]`), '--.*'],
        string: [between(raw`\[(?<word>=*)\[`, raw`\]\k<word>\]`), DOUBLE, SINGLE],
      }),
      swappable: ALWAYS,
      gap: sticky(SPLIT_OPERATOR),
      nesting: 'indentation',
      isOrdered: true,
    }),
  },
  {
    names: 'sh bash zsh ksh bats',
    grammar: () => ({
      literals: literals({
        // A formatter spaces out arithmetic and continues lines, and neither changes a word.
        comment: [raw`(?<![^\s;])#(?!!).*`, raw`(?<=\(\()[^()\n]*(?=\)\))`, raw`(?<=[ \t])\\\r?\n`],
        string: [
          heredoc('(?<!<)<<-?[ \\t]*'),
          raw`\$${multiline("'")}`,
          between("'", "'"),
          raw`\\[^]`,
          raw`\$\{[^}\n]{0,500}\}`,
        ],
        template: ['"'],
      }),
      template: () => SHELL_TEXT,
      gap: sticky(...SHELL_GAP),
      nesting: 'shell',
      isOrdered: true,
    }),
  },
  {
    names: 'yaml yml',
    grammar: () => ({
      literals: anyOf(
        raw`(?<comment>(?<!\S)#.*)`,
        YAML_BLOCK,
        raw`${YAML_PLAIN}(?<folded>(?:[^\s#]|(?<=\S)#|[ \t]+(?=[^\s#]))+)`,
        raw`(?=["'])(?<=(?:^|[:[{,-])[ \t]{0,80})(?<string>${multiline('"')}|'(?:[^']|'')*')`,
      ),
      swappable: /^(["'])[^\\"']*\1$/,
      // `a:b` and `-a` are plain text.
      gap: sticky(raw`(?<=[:?-])\s|(?<![\s[{,])[ \t]+[^\s\]},:]`),
      folds: true,
      nesting: 'outline',
    }),
  },
  {
    names: 'toml',
    grammar: () => ({
      literals: literals({ comment: ['#.*'], string: [triple('"'), between("'''", "'''"), DOUBLE, "'[^'\\n]*'"] }),
      swappable: PLAIN,
      nesting: 'sections',
    }),
  },
  {
    names: 'xml svg csproj plist',
    grammar: () => ({
      literals: literals({
        comment: [between('<!--', '-->')],
        string: [between(raw`<!\[CDATA\[`, raw`\]\]>`), raw`(?<==)(?:"[^"<]*"|'[^'<]*')`],
        folded: [raw`[^\s<](?<=>\s*.)(?:[^<]*[^\s<])?`],
      }),
      swappable: ALWAYS,
      nesting: 'outline',
    }),
  },
  {
    names: 'md mdx markdown',
    grammar: () => ({
      // A formatter lays out prose and tables, and the code in the languages that it knows.
      literals: anyOf(between(FORMATTED_FENCE, FENCE), `(?<lines>${between(FENCE, FENCE)})`, '(?<folded>`[^`\\n]+`)'),
    }),
  },
  {
    names: `mk makefile gnumakefile dockerfile ex exs pl pm r jl zig nix ps1 psm1 graphql gql prisma hs elm purs fs fsx nim
      sass styl pug jade haml slim coffee gd mojo build workspace`,
    grammar: () => verbatim('outline'),
  },
  { names: 'ini cfg', grammar: () => verbatim('sections') },
];

/** `name` is an extension or a whole file name, in lower case. */
export const grammarFor = (name: string): Grammar =>
  GRAMMARS.find(({ names }) => names.split(/\s+/).includes(name))?.grammar() ?? {
    literals: literals({ string: ['.+'] }),
    gap: sticky(raw`\s`),
  };
