// Tracks which lines of which files the model has seen, so that `write` destroys nothing that it does not know of.
import { createHash } from 'node:crypto';
import type { Run, SeenFile } from '../run-store';
import { plainText, type TextFile } from './text-file';

/** The record is saved whole at each change. A file that drops out of it only has to be read again. */
const MAX_FILES = 500;

const digest = (text: string) => createHash('sha256').update(text).digest('base64').slice(0, 22);
const hashOf = (file: TextFile) => digest(plainText(file));
const formOf = ({ endings, encoding, hasBom, legacy }: TextFile) =>
  digest([encoding, hasBom, legacy.size, endings].join());

function toRanges(flags: Uint8Array): SeenFile['lines'] {
  const ranges: SeenFile['lines'] = [];
  for (let from = flags.indexOf(1); from >= 0; ) {
    const gap = flags.indexOf(0, from);
    const to = gap < 0 ? flags.length : gap;
    ranges.push([from, to]);
    from = flags.indexOf(1, to);
  }
  return ranges;
}

export type SeenFiles = ReturnType<typeof openSeenFiles>;

/** Files are named by their real paths. The record is part of the session's state, so it holds after a resume. */
export function openSeenFiles(run: Run) {
  const currentReply = () =>
    run.db.value<number | undefined>(
      "SELECT seq FROM steps WHERE run = ? AND kind = 'reply' ORDER BY seq DESC LIMIT 1",
      run.key,
    );

  /** `known` is missing if the model knows nothing of this version of the file. `flags` has a 1 for each seen line. */
  function lookUp(real: string, file: TextFile) {
    const hash = hashOf(file);
    const stored = run.state.seen?.[real];
    const known = stored?.hash === hash ? stored : undefined;
    const flags = new Uint8Array(file.lines.length);
    for (const [from, to] of known?.lines ?? []) flags.fill(1, from, to);
    return { hash, known, flags, hasChanged: stored !== undefined && !known };
  }

  function save(real: string, seen: SeenFile): void {
    const others = Object.entries(run.state.seen ?? {}).filter(([path]) => path !== real);
    run.state.seen = Object.fromEntries([...others.slice(1 - MAX_FILES), [real, seen]]);
    run.save();
  }

  return {
    /** The lines from index `from` up to `to` were shown. `clipped` is one that was shown only in part. */
    noteRead(real: string, file: TextFile, from: number, to: number, clipped?: number): void {
      const { hash, known, flags } = lookUp(real, file);
      if (known && !flags.includes(0)) return;
      const lines = toRanges(flags.fill(1, from, to));
      save(real, { ...known, hash, lines, readIn: currentReply(), clipped: clipped ?? known?.clipped });
    },

    noteWrite(real: string, file: TextFile, isVerbatim: boolean): void {
      save(real, { hash: hashOf(file), lines: [[0, file.lines.length]], own: isVerbatim ? formOf(file) : undefined });
    },

    /** An edit shows the model nothing new: each line is as well known as the one that it comes from. */
    noteEdit(real: string, before: TextFile, after: TextFile, origins: readonly number[]): void {
      const { known, flags } = lookUp(real, before);
      if (!known) return;
      const lines = toRanges(Uint8Array.from(origins, (origin) => flags[origin] ?? 0));
      const clipped = known.clipped === undefined ? undefined : origins.indexOf(known.clipped);
      const own = known.own === formOf(before) ? formOf(after) : undefined;
      save(real, { ...known, hash: hashOf(after), lines, clipped, own });
    },

    /** Whether the model made this file, and so knows its line endings too. */
    isOwn: (real: string, file: TextFile): boolean => lookUp(real, file).known?.own === formOf(file),

    /** Why the model may not replace the file, and what it can do. Undefined if it may. */
    whyUnseen(real: string, file: TextFile, path: string): string | undefined {
      const { known, flags, hasChanged } = lookUp(real, file);
      if (hasChanged)
        return `${path} has changed since you last saw it. Read it again and keep the changes, or use edit.`;
      if (!known) return `${path} exists, and you have not read it. Read it first, or use edit.`;
      const first = flags.indexOf(0);
      if (first < 0) {
        const isTooSoon = known.readIn !== undefined && known.readIn === currentReply();
        return isTooSoon ? `You wrote this before you saw what ${path} holds. Check that, and write again.` : undefined;
      }
      if (known.clipped !== undefined && flags[known.clipped] === 0)
        return `Line ${known.clipped + 1} of ${path} was too long to show whole. Use edit, which keeps the rest.`;
      return `You have read only part of ${path}. Read on from offset ${first + 1}, or use edit.`;
    },
  };
}
