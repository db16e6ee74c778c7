// How many documents are newer than a given one. A large collection is sampled, since a hook is a new process, in which
// a loop over every passage runs before the compiler has helped it.

/** This many passages, the last written, are all counted, and as many stand for the rest. */
const SAMPLE = 4096;

export interface Timeline {
  /** By ordinal. NaN for a passage that continues the document of the one before; infinite for one that is removed. */
  times: Float64Array;
  /** Only documents older than this are seen. */
  horizon?: number;
  /** How many passages are seen. */
  size: number;
  /** Times of seen documents, oldest first, at ranks that halve towards the newest. */
  landmarks: number[];
  /** Of documents with the very same time, half count as newer. */
  countNewer(time: number): number;
}

/** The ordinal at which a passage's document starts. */
export function firstPassage(times: Float64Array, ordinal: number): number {
  let first = ordinal;
  while (Number.isNaN(times[first])) first--;
  return first;
}

/** How many of the sorted times, from the start, pass the test. */
function countWhile(sorted: Float64Array, test: (time: number) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(sorted[middle] as number)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function toStratum(times: Float64Array, horizon = Number.POSITIVE_INFINITY) {
  const weight = Math.max(1, times.length / SAMPLE);
  const sorted =
    weight > 1 ? new Float64Array(SAMPLE).map((_, at) => times[Math.floor(at * weight)] as number) : times.slice();
  sorted.sort();
  const seen = sorted.subarray(
    0,
    countWhile(sorted, (time) => time < horizon),
  );
  const documents = countWhile(sorted, Number.isFinite);
  const continuing = sorted.length - countWhile(sorted, (time) => !Number.isNaN(time));
  return { seen, weight, size: weight * seen.length * (1 + continuing / Math.max(1, documents)) };
}

export function toTimeline(times: Float64Array, horizon?: number): Timeline {
  const strata = [times.subarray(0, -SAMPLE), times.subarray(-SAMPLE)].map((part) => toStratum(part, horizon));
  const landmarks: number[] = [];
  for (const { seen } of strata)
    for (let rank = 1; rank <= seen.length; rank *= 2) landmarks.push(seen.at(-rank) as number);
  return {
    times,
    horizon,
    size: strata.reduce((sum, { size }) => sum + size, 0),
    landmarks: landmarks.sort((a, b) => a - b),
    countNewer(time) {
      let count = -0.5;
      for (const { seen, weight } of strata) {
        const older = countWhile(seen, (other) => other < time) + countWhile(seen, (other) => other <= time);
        count += weight * (seen.length - older / 2);
      }
      return Math.max(0, count);
    },
  };
}
