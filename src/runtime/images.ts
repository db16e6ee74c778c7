// Images in tool results. A step holds only an image's id, so the bytes are read only for those that are sent.
import { createHash } from 'node:crypto';
import { IMAGE_TOKENS } from '../models/images';
import { readImageHeader } from './image-header';
import type { Run } from './run-store';
import type { ImageRef, StepImages } from './steps';
import type { ToolImage, ToolOutcome } from './tools/tool';

/** Anthropic's limits, which are the lowest. It counts the bytes as base64. */
const MAX_IMAGE_BYTES = 3840 * 1024;
const MAX_IMAGE_SIDE = 8000;
/** So many of the largest still fit in one request. */
const MAX_IMAGES_PER_RESULT = 3;

const imageId = (data: Uint8Array) => `img-${createHash('sha256').update(data).digest('hex').slice(0, 10)}`;

/** The line that stands for an image in a result's text, and the image itself if a provider would take it. */
export function describeImage(data: Uint8Array): { text: string; image?: ToolImage } {
  const header = readImageHeader(data);
  if (!header) return { text: '[An image is left out: it is not a PNG, JPEG, GIF or WebP file.]' };
  const { mediaType, width, height } = header;
  if (data.length > MAX_IMAGE_BYTES || Math.max(width, height) > MAX_IMAGE_SIDE) {
    const size = `${width}x${height}, ${Math.ceil(data.length / 1024)} KB`;
    return {
      text: `[An image (${size}) is left out: the most is ${MAX_IMAGE_SIDE} pixels a side and ${MAX_IMAGE_BYTES / 1024} KB.]`,
    };
  }
  return { text: `[Image ${imageId(data)}, ${width}x${height}; \`page\` loads it.]`, image: { mediaType, data } };
}

function saveImage({ db, key }: Run, { mediaType, data }: ToolImage): ImageRef {
  const id = imageId(data);
  db.run('INSERT OR IGNORE INTO images VALUES (?, ?, ?)', key, id, data);
  return { id, mediaType, bytes: data.length };
}

/** Stores a result's images, and returns the fields of its step: it shows those that fit in `tokens`, and at least one. */
export function keepImages(run: Run, images: readonly ToolImage[], tokens: number): StepImages {
  if (images.length === 0) return {};
  const saved = run.db.write(() => images.map((image) => saveImage(run, image)));
  const shown = saved.slice(0, Math.max(1, Math.min(MAX_IMAGES_PER_RESULT, Math.floor(tokens / IMAGE_TOKENS))));
  return { images: shown, moreImages: saved.length > shown.length || undefined };
}

export const loadImage = ({ db, key }: Run, id: string): Uint8Array | undefined =>
  db.value<Uint8Array>('SELECT data FROM images WHERE run = ? AND id = ?', key, id);

export function showImage(run: Run, id: string): ToolOutcome {
  const data = loadImage(run, id);
  if (!data) throw new Error(`This session has no image "${id}".`);
  const { text, image } = describeImage(data);
  return { text, images: image && [image] };
}
