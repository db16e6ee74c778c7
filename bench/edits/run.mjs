// Usage: node bench/edits/run.mjs CLONE...
import { openClone } from '../replay/clones.mjs';
import { judgeEdits } from './judge.mjs';
import { readEdits } from './real-edits.mjs';

const edits = process.argv.slice(2).map((path) => {
  const clone = openClone(path);
  if (!clone) throw new Error(`${path} has no checkpoint branch.`);
  return readEdits(clone);
});
console.table(
  judgeEdits({ applied: edits.flatMap(({ applied }) => applied), failed: edits.flatMap(({ failed }) => failed) }),
);
