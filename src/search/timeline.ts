// How many documents are newer than a given one. A large collection is sampled: a hook is a new process, so a loop over
// every passage would run in V8's slow interpreter.

/** The newest this many passages are counted exactly. The older ones are estimated from a sample of the same size. */
const SAMPLE = 4096;

export interface Timeline {
  /** By ordinal. NaN for a passage that continues the document of the one before; infinite for one that is removed. */
  times: Float64Array;
  /** Only documents older than this are visible. */
  cutoff?: number;
  /** How many passages are visible. */
  size: number;
  /** The times of the 1st, 2nd, 4th, 8th… newest visible documents, oldest first. */
  ageSteps: number[];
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

function toStratum(times: Float64Array, cutoff = Number.POSITIVE_INFINITY) {
  const weight = Math.max(1, times.length / SAMPLE);
  const sorted =
    weight > 1 ? new Float64Array(SAMPLE).map((_, at) => times[Math.floor(at * weight)] as number) : times.slice();
  sorted.sort();
  const visible = sorted.subarray(
    0,
    countWhile(sorted, (time) => time < cutoff),
  );
  const documents = countWhile(sorted, Number.isFinite);
  const continuing = sorted.length - countWhile(sorted, (time) => !Number.isNaN(time));
  return { visible, weight, size: weight * visible.length * (1 + continuing / Math.max(1, documents)) };
}

export function toTimeline(times: Float64Array, cutoff?: number): Timeline {
  const strata = [times.subarray(0, -SAMPLE), times.subarray(-SAMPLE)].map((part) => toStratum(part, cutoff));
  const ageSteps: number[] = [];
  for (const { visible } of strata)
    for (let rank = 1; rank <= visible.length; rank *= 2) ageSteps.push(visible.at(-rank) as number);
  return {
    times,
    cutoff,
    size: strata.reduce((sum, { size }) => sum + size, 0),
    ageSteps: ageSteps.sort((a, b) => a - b),
    countNewer(time) {
      let count = -0.5;
      for (const { visible, weight } of strata) {
        const older = countWhile(visible, (other) => other < time) + countWhile(visible, (other) => other <= time);
        count += weight * (visible.length - older / 2);
      }
      return Math.max(0, count);
    },
  };
}
