// The patterns for strings and comments that the grammars are made of. One that is never closed runs to the end.

export const raw = String.raw;
export const sticky = (...patterns: string[]) => new RegExp(patterns.join('|'), 'y');
export const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'gm');
export const literals = (kinds: Record<string, string[]>) =>
  anyOf(...Object.entries(kinds).map(([kind, patterns]) => `(?<${kind}>${patterns.join('|')})`));

const EOF = '(?![^])';
export const between = (open: string, close: string) => `${open}[^]*?(?:${close}|${EOF})`;
const quoted = (quote: string) => raw`(?<!\\)${quote}[^${quote}\\\n]*(?:\\[^][^${quote}\\\n]*)*${quote}`;
export const multiline = (quote: string) =>
  raw`(?<!\\)${quote}[^${quote}\\]*(?:\\[^][^${quote}\\]*)*(?:${quote}|${EOF})`;
export const triple = (quote: string) => raw`${quote}{3}(?:[^\\]|\\[^])*?(?:${quote}{3}|${EOF})`;
/** From the end of the line that opens it. */
export const heredoc = (open: string) =>
  between(raw`\n(?<=^[^#\n]*${open}["'\\]?(?<word>[A-Za-z_]\w*)\b.*\r?\n)`, raw`^[ \t]*\k<word>(?=[;,)]*[ \t]*$)`);
/** Its interpolations may hold the same quote. */
export const interpolated = (quote: string, code = raw`[#$]\{[^}\n]{0,500}\}`) =>
  raw`${quote}(?:${code}|\\[^]?|[^${quote}\\\n])*${quote}?`;

export const DOUBLE = quoted('"');
export const SINGLE = quoted("'");
/** In markup, a quote straight after a letter is an apostrophe. */
export const NO_APOSTROPHE = raw`(?<![\w\xa1-\uffff])${SINGLE}`;
export const CHARACTER = raw`'(?:\\[^'\n]{0,9}'?|[^'\\\n]{1,2})'`;
export const SLASHES = ['//.*', between(raw`/\*`, raw`\*/`)];
export const REGEX = raw`/(?<=(?:^|[(,=:[!&|?;~]|=>|\breturn)[ \t]{0,80}/)(?![*/>])(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,500}/`;
