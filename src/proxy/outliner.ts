// Each request repeats the one before it. The repeated bytes are only compared, and the rest is copied and read.
import { between, sharedLength, totalLength } from './chunks';
import type { WireFormat } from './formats/format';
import { type Outline, readOutline } from './outline';

const MAX_KEPT = 256;
const MAX_KEPT_BYTES = 32 * 1024 * 1024;
/** About what the outline of one item takes. */
const ENTRY_BYTES = 250;
const ROOM_TO_GROW = 1.125;
const PROBE_BYTES = 128;
/** Clients rewrite their last few items, as they move the cache breakpoints on. */
const UNSETTLED_ITEMS = 3;

interface Kept {
  outline: Outline;
  /** The opening of the last settled item, which rules out other conversations at a glance. */
  probe: Buffer;
  probeAt: number;
}

/** Memory for a body of `length` bytes that opens with `shared` bytes of an earlier one, and holds those. */
function roomFor(length: number, earlier: Buffer | undefined, shared: number): Buffer {
  if (earlier && earlier.buffer.byteLength >= length) return Buffer.from(earlier.buffer, 0, length);
  const body = Buffer.allocUnsafeSlow(Math.ceil(length * ROOM_TO_GROW)).subarray(0, length);
  earlier?.copy(body, 0, 0, shared);
  return body;
}

export function createOutliner() {
  /** Newest first. */
  const kept: Kept[] = [];

  function take(format: WireFormat, chunks: readonly Buffer[]): Outline | undefined {
    const index = kept.findIndex(
      ({ outline, probe, probeAt }) =>
        outline.format === format &&
        sharedLength(between(chunks, probeAt, probeAt + probe.length), probe) === probe.length,
    );
    return index < 0 ? undefined : kept.splice(index, 1)[0]?.outline;
  }

  return {
    /** The outline's body is a copy, so what is sent never depends on what was kept. */
    read(format: WireFormat, chunks: readonly Buffer[]): Outline {
      const earlier = take(format, chunks);
      const shared = earlier ? sharedLength(chunks, earlier.body) : 0;
      const body = roomFor(totalLength(chunks), earlier?.body, shared);
      let at = shared;
      for (const piece of between(chunks, shared)) at += piece.copy(body, at);
      return readOutline(format, body, earlier, shared);
    },

    /** Takes back an outline from `read`, once. Its body must not be read again: the next request is written over it. */
    keep({ format, body, fields, entries }: Outline): void {
      const settled = entries.at(-1 - UNSETTLED_ITEMS) ?? entries[0];
      if (!settled) return;
      const probe = body.subarray(settled.start, Math.min(settled.end, settled.start + PROBE_BYTES));
      kept.unshift({ outline: { format, body, fields, entries }, probe, probeAt: settled.start });
      let bytes = 0;
      const excess = kept.findIndex(({ outline }, index) => {
        bytes += outline.body.buffer.byteLength + outline.entries.length * ENTRY_BYTES;
        return index >= MAX_KEPT || (index > 0 && bytes > MAX_KEPT_BYTES);
      });
      if (excess > 0) kept.length = excess;
    },
  };
}
