// Finds the files and symbols that a text names, so that what a model made up can be dropped.

const NAMES = new RegExp(
  [
    // A path, or a file's name.
    String.raw`(?:[\w.@-]+/)+[\w.-]*\.[a-z]\w*|\b(?:src|lib|app|tests?|docs|packages)/[\w/-]+`,
    String.raw`\b[\w.-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|cpp|[ch]|php|sh|sql|json|ya?ml|toml|md|css|html|vue|lock)\b`,
    // A call, snake_case, camelCase and PascalCase.
    String.raw`\b\w+(?=\(\))|\b[A-Za-z]\w*_\w+|\b[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+\w*`,
  ].join('|'),
  'g',
);

/** Spelled like code, but the names of well-known things. */
const PROPER_NOUN = /^(?:(?:node|next|nuxt|vue|three)\.js|(?:java|type)script|git(?:hub|lab)|websockets?|powershell)$/i;

const splitWords = (text: string): string[] => text.match(/[\w$]+/g) ?? [];

/** Returns a test of whether every file and symbol that a text names occurs in `source`. */
export function groundedIn(source: string): (text: string) => boolean {
  const words = new Set(splitWords(source));
  const paths = (source.match(/[\w.@/-]+/g) ?? []).map((path) => `/${path.replace(/\.+$/, '')}/`);
  const isSeen = (name: string) =>
    words.has(name) ||
    PROPER_NOUN.test(name) ||
    paths.some((path) => path.includes(`/${name.replace(/^\.\/|\/$/g, '')}/`));
  return (text) => {
    const inCode = [...text.matchAll(/`([^`]+)`/g)].flatMap(([, code = '']) => splitWords(code));
    return inCode.every((word) => words.has(word)) && (text.match(NAMES) ?? []).every(isSeen);
  };
}
