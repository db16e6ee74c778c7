// Each request repeats the one before it, so the last outline of each conversation is cached, and only the new bytes
// are parsed. Parsing and hashing all of a 1 MB request would take five times as long as the rest of relaying it.
import { between, sharedLength } from './chunks';
import type { WireFormat } from './formats/format';
import { type Outline, readOutline } from './outline';

const MAX_CACHED = 256;
const MAX_CACHED_BYTES = 32 * 1024 * 1024;
/** Roughly the memory that the outline of one item takes. */
const ENTRY_BYTES = 250;
const PROBE_BYTES = 128;
/** Clients rewrite their last few items, as they move the cache breakpoints on. */
const UNSETTLED_ITEMS = 3;

interface CachedOutline {
  outline: Outline;
  /** The first bytes of the last item that the client will not rewrite. They identify the conversation cheaply. */
  probe: Buffer;
  probeAt: number;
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
    read(format: WireFormat, chunks: readonly Buffer[]): Outline {
      const earlier = take(format, chunks);
      return readOutline(format, Buffer.concat(chunks), earlier, earlier ? sharedLength(chunks, earlier.body) : 0);
    },

    /** Remembers an outline from `read`, for the next request of its conversation. */
    keep({ format, body, fields, entries }: Outline): void {
      const settled = entries.at(-1 - UNSETTLED_ITEMS) ?? entries[0];
      if (!settled) return;
      const probe = body.subarray(settled.start, Math.min(settled.end, settled.start + PROBE_BYTES));
      kept.unshift({ outline: { format, body, fields, entries }, probe, probeAt: settled.start });
      let bytes = 0;
      const excess = kept.findIndex(({ outline }, index) => {
        bytes += outline.body.length + outline.entries.length * ENTRY_BYTES;
        return index >= MAX_CACHED || (index > 0 && bytes > MAX_CACHED_BYTES);
      });
      if (excess > 0) kept.length = excess;
    },
  };
}
