// An image's type and size, from its own bytes. Servers mislabel images, and Anthropic refuses a wrong label.

type Size = [width: number, height: number];

function jpegSize(bytes: Buffer): Size | undefined {
  for (let at = 2; bytes[at] === 0xff; ) {
    const marker = bytes.readUInt8(at + 1);
    const isFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (isFrame) return [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return undefined;
}

function webpSize(bytes: Buffer): Size {
  const kind = bytes.toString('latin1', 12, 16);
  if (kind === 'VP8X') return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (kind !== 'VP8L') return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const bits = bytes.readUInt32LE(21);
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1];
}

const FORMATS: readonly [mediaType: string, start: RegExp, size: (bytes: Buffer) => Size | undefined][] = [
  ['image/png', /^\x89PNG\r\n/, (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)]],
  ['image/jpeg', /^\xff\xd8\xff/, jpegSize],
  ['image/gif', /^GIF8[79]a/, (bytes) => [bytes.readUInt16LE(6), bytes.readUInt16LE(8)]],
  ['image/webp', /^RIFF.{4}WEBPVP8/s, webpSize],
];

/** Undefined for any other format, and for a header that is cut short. */
export function readImageHeader(data: Uint8Array): { mediaType: string; width: number; height: number } | undefined {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const [mediaType, , size] = FORMATS.find(([, start]) => start.test(bytes.toString('latin1', 0, 16))) ?? [];
  try {
    const [width, height] = size?.(bytes) ?? [];
    return mediaType && width && height ? { mediaType, width, height } : undefined;
  } catch {
    return undefined;
  }
}
