// Turns the result of an MCP call into text and images for the model.
import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { isObject, tryParse } from '../../base/json';
import { plural } from '../../base/text';
import { readImageHeader } from '../image-header';
import { describeImage } from '../images';
import { quote } from '../steps';
import type { ToolImage, ToolOutcome } from './tool';

interface Piece {
  text: string;
  image?: ToolImage;
}

/** Bytes are judged by what they are, whatever their label: an SVG is text, and a `blob` may be a PNG. */
function fromBytes(base64: string, label = 'binary data'): Piece {
  const bytes = Buffer.from(base64, 'base64');
  if (readImageHeader(bytes)) return describeImage(bytes);
  if (bytes.length > 0 && isUtf8(bytes) && !bytes.includes(0)) return { text: bytes.toString() };
  return { text: `[Left out: ${plural(bytes.length, 'byte')} of ${label}, which the model cannot be shown.]` };
}

function toPiece(part: ContentBlock): Piece {
  if (part.type === 'text') return { text: part.text };
  if (part.type === 'resource_link')
    return { text: `[Resource ${part.uri}] ${[part.name, part.description].filter(Boolean).join(': ')}` };
  if (part.type !== 'resource') return fromBytes(part.data, part.mimeType);
  const { resource } = part;
  const piece = 'text' in resource ? { text: resource.text } : fromBytes(resource.blob, resource.mimeType);
  return { ...piece, text: quote('resource', `uri=${JSON.stringify(resource.uri)}`, piece.text) };
}

/** Most servers send the same data twice, as the protocol advises. Some wrap one copy in an object of one field. */
function repeatsContent(structured: unknown, content: readonly ContentBlock[]): boolean {
  const texts = content.flatMap((part) => (part.type === 'text' ? part.text : []));
  const parsed = texts.map((text) => tryParse(text) ?? text);
  const fields = isObject(structured) ? Object.values(structured) : [];
  return [structured, ...(fields.length === 1 ? fields : [])].some((value) =>
    [...texts, ...parsed, texts, parsed, content].some((copy) => isDeepStrictEqual(value, copy)),
  );
}

export function toOutcome({ content = [], structuredContent, isError }: CallToolResult): ToolOutcome {
  const pieces = content.map(toPiece);
  if (structuredContent !== undefined && (content.length === 0 || !repeatsContent(structuredContent, content))) {
    const encoded = new Set(content.flatMap((part): unknown => ('data' in part ? part.data : [])));
    pieces.push({ text: JSON.stringify(structuredContent, (_, value) => (encoded.has(value) ? '[above]' : value)) });
  }
  const images = pieces.flatMap(({ image }) => image ?? []);
  return { text: pieces.map(({ text }) => text).join('\n'), failed: isError, ...(images.length > 0 && { images }) };
}
