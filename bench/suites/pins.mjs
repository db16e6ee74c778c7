// How often a pin is wrong, on the clones in the folder that GROVE_REPLAY_CLONES names. `--only PATTERN` picks clones.
import { falseChanged, headFiles } from '../pins/blame.mjs';
import { falseChangedByFormatters } from '../pins/formatters.mjs';
import { falseCurrent } from '../pins/mutations.mjs';
import { findClones } from '../replay/clones.mjs';

const MAX_COMMITS = 500;
const FILES_A_CLONE = 300;
const FILES_A_FORMATTER = 50;
const MAX_FILE_LENGTH = 60_000;

function sampleFiles(clone) {
  const paths = headFiles(clone);
  return paths
    .filter((_, at) => at % Math.ceil(paths.length / FILES_A_CLONE) === 0)
    .map((path) => ({ path, content: clone.git(['cat-file', 'blob', `HEAD:${path}`]).toString() }))
    .filter(({ content }) => content && content.length <= MAX_FILE_LENGTH);
}

export default function pins(report, { only }) {
  const folder = process.env.GROVE_REPLAY_CLONES;
  if (!folder) return console.log('  Skipped: GROVE_REPLAY_CLONES names no folder of clones.');
  const clones = findClones(folder, only);

  function reportShares(title, tallies, atMost) {
    for (const name of new Set(tallies.flatMap((counts) => [...counts.keys()]))) {
      const entries = tallies.flatMap((counts) => counts.get(name) ?? []);
      const wrong = entries.reduce((sum, entry) => sum + entry.wrong.length, 0);
      const all = entries.reduce((sum, entry) => sum + entry.all, 0);
      report(`${title}: ${name}`, { value: (100 * wrong) / all, unit: '%', atMost, note: `${wrong} of ${all}` });
    }
  }

  reportShares(
    'False changed by blame',
    clones.map((clone) => falseChanged(clone, MAX_COMMITS)),
    2,
  );
  const files = clones.flatMap(sampleFiles);
  reportShares('False changed', [falseChangedByFormatters(files, FILES_A_FORMATTER)]);
  reportShares('False current', [falseCurrent(files)]);
}
