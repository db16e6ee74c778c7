// jsonc-parser's own `modify` reformats the lines around an edit, which could then not be undone to the byte.
import { createScanner, type Node, type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { tryParse } from '../../base/json';
import { type ConfigFormat, type ConfigPath, lineEnding } from './format';

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

const end = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, added = ''): string =>
  text.slice(0, from) + added + text.slice(to);
const indentAt = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', at) + 1, at))?.[0] ?? '';
const beforeSpace = (text: string, at: number): number => text.slice(0, at).trimEnd().length;
const indentUnit = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';

function nodeAt(root: Node | undefined, path: ConfigPath): Node | undefined {
  const child = (node: Node | undefined, step: string | number) =>
    typeof step === 'number'
      ? node?.children?.[step]
      : // Of two equal keys, readers take the last.
        node?.children?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];
  return path.reduce(child, root);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(end(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

/** On one line unless an indent is given. */
const render = (text: string, value: unknown, indent?: string): string =>
  indent === undefined
    ? JSON.stringify(value)
    : JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnding(text) + indent);

function append(text: string, container: Node, label: string, value: unknown): string {
  const eol = lineEnding(text);
  const outer = indentAt(text, container.offset);
  const last = container.children?.at(-1);
  const at = beforeSpace(text, end(container) - 1);
  const lastHasOwnLine = last && text.slice(container.offset, last.offset).includes('\n');
  const indent = lastHasOwnLine ? indentAt(text, last.offset) : outer + indentUnit(text);
  const onOwnLine = eol + indent + label + render(text, value, indent);
  if (at === container.offset + 1) return splice(text, at, at, onOwnLine + eol + outer);

  const member = text.slice(at, end(container)).includes('\n') ? onOwnLine : ` ${label}${render(text, value)}`;
  if (!last) return splice(text, at, at, member);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), end(last), end(last), ',');
}

function removeMember(text: string, container: Node, member: Node): string {
  const siblings = container.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  // The comma becomes a space for now, so that no offset moves.
  const rest = (comma === undefined ? text : splice(text, comma, comma + 1, ' ')).slice(end(member));
  const from = beforeSpace(text, member.offset);
  const closing = lineEnding(text) + indentAt(text, container.offset);
  const wasAlone = from === container.offset + 1 && siblings.length === 1 && text.startsWith(closing, end(member));
  // What follows on the member's line must not slide into a `//` comment above it.
  const sharesLine = text.slice(from, member.offset).includes('\n') && !/^[ \t]*\r?\n/.test(rest);
  const ranges = [{ start: sharesLine ? member.offset : from, stop: end(member) + (wasAlone ? closing.length : 0) }];
  if (comma !== undefined) ranges.push({ start: comma, stop: comma + 1 });
  return ranges.sort((a, b) => b.start - a.start).reduce((left, { start, stop }) => splice(left, start, stop), text);
}

export const jsonc: ConfigFormat = {
  parse(text) {
    // Several times faster, and Claude Code's config can run to megabytes.
    const plain = tryParse(text);
    if (plain !== undefined) return plain;
    const errors: ParseError[] = [];
    const document: unknown = parse(text, errors, OPTIONS);
    if (!errors[0]) return document;
    const line = text.slice(0, errors[0].offset).split('\n').length;
    throw new Error(`line ${line} is not valid JSON (${printParseErrorCode(errors[0].error)})`);
  },

  set(text, path, value) {
    const root = parseTree(text, [], OPTIONS);
    const node = nodeAt(root, path);
    if (node) {
      const isOneLine = !text.slice(node.offset, end(node)).includes('\n');
      return splice(
        text,
        node.offset,
        end(node),
        render(text, value, isOneLine ? undefined : indentAt(text, node.offset)),
      );
    }
    const container = nodeAt(root, path.slice(0, -1));
    if (!container) return render(text, value, '') + lineEnding(text) + text;
    const key = path.at(-1);
    return append(text, container, typeof key === 'string' ? `${JSON.stringify(key)}: ` : '', value);
  },

  remove(text, path) {
    const node = nodeAt(parseTree(text, [], OPTIONS), path);
    if (!node) return text;
    const member = node.parent?.type === 'property' ? node.parent : node;
    if (member.parent) return removeMember(text, member.parent, member);
    return text.slice(0, node.offset) + text.slice(end(node)).replace(/^\r?\n/, '');
  },
};
