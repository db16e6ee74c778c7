// Each request repeats the one before it, so the last outline of each conversation is cached, and only the new bytes
// are parsed. Parsing and hashing all of a 1 MB request would take five times as long as the rest of relaying it.
import { between, sharedLength, totalLength } from './chunks';
import type { WireFormat } from './formats/format';
import { type Outline, readOutline } from './outline';

const MAX_CACHED = 256;
const MAX_CACHED_BYTES = 32 * 1024 * 1024;
/** Roughly the memory that the outline of one item takes. */
const ENTRY_BYTES = 250;
const ROOM_TO_GROW = 1.125;
const PROBE_BYTES = 128;
/** Clients rewrite their last few items, as they move the cache breakpoints on. */
const UNSETTLED_ITEMS = 3;

interface CachedOutline {
  outline: Outline;
  /** The first bytes of the last item that the client will not rewrite. They identify the conversation cheaply. */
  probe: Buffer;
  probeAt: number;
}

/**
 * Joins the chunks in the memory of the earlier body, which already holds their first `shared` bytes. With a new buffer
 * for each request, replaying a briefing at 1 MB would pass its limit of twice what a bare pipe adds.
 */
function joinInPlace(chunks: readonly Buffer[], earlier: Buffer | undefined, shared: number): Buffer {
  const length = totalLength(chunks);
  const fits = earlier && earlier.buffer.byteLength >= length;
  const memory = fits ? earlier.buffer : Buffer.allocUnsafeSlow(Math.ceil(length * ROOM_TO_GROW)).buffer;
  const body = Buffer.from(memory, 0, length);
  if (!fits) earlier?.copy(body, 0, 0, shared);
  let at = shared;
  for (const piece of between(chunks, shared)) at += piece.copy(body, at);
  return body;
}

export function createOutliner() {
  /** Newest first. */
  const kept: CachedOutline[] = [];

  function take(format: WireFormat, chunks: readonly Buffer[]): Outline | undefined {
    const index = kept.findIndex(
      ({ outline, probe, probeAt }) =>
        outline.format === format &&
        sharedLength(between(chunks, probeAt, probeAt + probe.length), probe) === probe.length,
    );
    return index < 0 ? undefined : kept.splice(index, 1)[0]?.outline;
  }

  return {
    /** The outline's body is a copy, so the bytes that go upstream never depend on the cache. */
    read(format: WireFormat, chunks: readonly Buffer[]): Outline {
      const earlier = take(format, chunks);
      const shared = earlier ? sharedLength(chunks, earlier.body) : 0;
      return readOutline(format, joinInPlace(chunks, earlier?.body, shared), earlier, shared);
    },

    /** Caches an outline from `read`, once. Its body must not be read again: the next request is written over it. */
    keep({ format, body, fields, entries }: Outline): void {
      const settled = entries.at(-1 - UNSETTLED_ITEMS) ?? entries[0];
      if (!settled) return;
      const probe = body.subarray(settled.start, Math.min(settled.end, settled.start + PROBE_BYTES));
      kept.unshift({ outline: { format, body, fields, entries }, probe, probeAt: settled.start });
      let bytes = 0;
      const excess = kept.findIndex(({ outline }, index) => {
        bytes += outline.body.buffer.byteLength + outline.entries.length * ENTRY_BYTES;
        return index >= MAX_CACHED || (index > 0 && bytes > MAX_CACHED_BYTES);
      });
      if (excess > 0) kept.length = excess;
    },
  };
}
