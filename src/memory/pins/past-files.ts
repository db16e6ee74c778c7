// For a transcript that is imported: each file as it was committed after an edit. In today's file, a line may have
// gained copies or moved since, and a pin made there would not hold in the commit that has the edit.
import type { Hunk } from '../../base/events';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';
import { CodeText } from './code-text';
import { syntaxForPath } from './syntax';
import { filesForImport, MAX_PAST_FILE_BYTES, type WorkingFiles } from './working-files';

/** An edit is looked for in the commits of at least this long after it. */
const WINDOW_MS = 7 * 86_400_000;
const MAX_VERSIONS = 3;
/** A version that agrees with this share of an edit's lines has the edit. The task may have changed the rest again. */
const ENOUGH_AGREED = 0.75;
const MAX_CACHED_VERSIONS = 30;
const GIT_TIMEOUT_MS = 5000;

interface Version {
  at: number;
  blob: string;
}

/** The versions of each file that any branch has from these times, oldest first. */
function listVersions(root: string, env: Env, since: number): Map<string, Version[]> {
  const times = [`--since=@${Math.floor(since / 1000)}`, `--until=@${Math.ceil((since + 2 * WINDOW_MS) / 1000)}`];
  const format = ['-z', '--raw', '--no-abbrev', '--no-renames', '--no-merges', '--format=%x01%ct', '--reverse'];
  const log = git(root, env, ['log', '--all', ...times, ...format], GIT_TIMEOUT_MS);
  const versions = new Map<string, Version[]>();
  for (const commit of log.split('\x01')) {
    const at = Number.parseInt(commit, 10) * 1000;
    for (const [, blob = '', path = ''] of commit.matchAll(/:\d+ 100\d+ \w+ (\w+) \w\0([^\0]+)/g))
      if (!versions.get(path)?.push({ at, blob })) versions.set(path, [{ at, blob }]);
  }
  return versions;
}

/** How many of an edit's lines a text agrees with: those added that it has, and those removed that it lacks. */
function agreement(text: CodeText | undefined, changed: readonly string[]): number {
  const lines = new Set(text?.lines.map((line) => line.trim()));
  return changed.filter((line) => lines.has(line.slice(1).trim()) === (line[0] === '+')).length;
}

export function pastFiles(root: string, env: Env): WorkingFiles {
  const today = filesForImport(root);
  const texts = new Map<string, CodeText | undefined>();
  let listed: { since: number; versions: Map<string, Version[]> } | undefined;

  function read(path: string, blob: string): CodeText | undefined {
    const key = `${blob} ${path}`;
    if (!texts.has(key)) {
      if (texts.size >= MAX_CACHED_VERSIONS) texts.delete([...texts.keys()][0] ?? '');
      const source = git(root, env, ['cat-file', 'blob', blob], GIT_TIMEOUT_MS);
      const isUsable = source && source.length <= MAX_PAST_FILE_BYTES;
      texts.set(key, isUsable ? new CodeText(source.split('\n'), syntaxForPath(path)) : undefined);
    }
    return texts.get(key);
  }

  /** The earliest version that has the edit, or else the one with most of it. The next commit may be another person's. */
  function afterEdit(path: string, hunks: readonly Hunk[], at: number): CodeText | undefined {
    if (!listed || at < listed.since || at > listed.since + WINDOW_MS)
      listed = { since: at, versions: listVersions(root, env, at) };
    const changed = hunks.flatMap(({ lines }) => lines.filter((line) => /^[+-]/.test(line)));
    // A commit's time is rounded down to the second.
    const later = (listed.versions.get(path) ?? []).filter((version) => version.at > at - 1000);
    const candidates: { text: CodeText | undefined; agreed: number }[] = [];
    for (const { blob } of later.slice(0, MAX_VERSIONS)) {
      const text = read(path, blob);
      if (!text) continue;
      const agreed = agreement(text, changed);
      if (agreed >= ENOUGH_AGREED * changed.length) return text;
      candidates.push({ text, agreed });
    }
    candidates.push({ text: today(path), agreed: agreement(today(path), changed) });
    return candidates.reduce((best, next) => (next.agreed > best.agreed ? next : best)).text;
  }

  return Object.assign(today, { afterEdit });
}
