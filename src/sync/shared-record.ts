// Which memories may leave the machine, and in what form.
import { isAbsolute, join } from 'node:path';
import { findCheckout } from '../base/checkout';
import { homeDir } from '../base/paths';
import { excludedFolders, isWithin } from '../base/place';
import { projectKeys, projectRemotes } from '../base/project';
import { mapStrings, redact } from '../base/redact';
import { clip, escapeRegExp } from '../base/text';
import { readSavedRewriteState } from '../memory/extract/rewrites';
import type { Memory } from '../memory/memory';
import type { Replica } from './links';
import { pathHider } from './local-paths';
import { isInProject, type SharedRecord } from './protocol';
import { sharedStatements, sharedTitle } from './shared-words';

const MAX_TITLE = 100;
/** An imported session's id may be as short as a word, and is then no secret. */
const MIN_SESSION_ID = 12;

export type Sanitizer = <Value>(value: Value, hide?: (text: string) => string) => Promise<Value>;

/** Redacts every text in a value, and hides the paths of this machine and whatever `hide` replaces. */
export function createSanitizer(roots: readonly string[], home: string): Sanitizer {
  const hidePaths = pathHider(roots, home);
  return (value, hide = (text) => text) => mapStrings(value, async (text) => hidePaths(hide(await redact(text))));
}

/** Matches the URLs of a remote, as git prints them when a push fails. A Go import of the same path is no URL. */
function remoteUrlPattern(remote: string): string {
  const [host = '', ...path] = remote.split('/').map(escapeRegExp);
  const login = String.raw`[^\s/@'"]{1,200}@`;
  const server = String.raw`(?:(?:ssh|www)\.)?${host}`;
  const start = String.raw`\b[a-z+]{3,10}://(?:${login})?${server}(?::\d+)?/|(?:\b[\w.-]{1,40}@)?${server}:/?`;
  return String.raw`(?:${start})${path.join('/')}(?:\.git)?(?![\w-])`;
}

/** Undefined for a memory that touches an excluded folder. */
export type Exporter = (memory: Memory) => Promise<SharedRecord | undefined>;

export function createExporter({ db, env, exclude }: Replica, project: string): Exporter {
  const clones = projectKeys(db, project).flatMap((key) => (key.startsWith('path:') ? key.slice(5) : []));
  const worktrees = db.all<{ root: string }>('SELECT DISTINCT root FROM live_sessions WHERE project = ?', project);
  const roots = [...clones, ...worktrees.map(({ root }) => root)];
  // A remote that is a folder is hidden like any other path.
  const hosted = projectRemotes(db, project).filter((remote) => !isAbsolute(remote));
  const remoteUrl = new RegExp(hosted.map(remoteUrlPattern).join('|') || '(?!)', 'gi');
  const sanitize = createSanitizer(roots, homeDir(env));
  const settings = exclude();
  const excluded = clones.flatMap((root) => excludedFolders(settings, findCheckout(root, env) ?? { root }, env));
  const isExcluded = (path: string) => clones.some((root) => isWithin(excluded, join(root, path)));
  const earlier = 'SELECT id FROM memories JOIN team_memories USING (id) WHERE superseded_by = ? AND mine LIMIT 50';

  return async (memory) => {
    const { id, revision, kind, status, commands, host, session, trivial } = memory;
    if (kind === 'commit' || status === 'partial') return undefined;
    if (excluded.length > 0 && ['.', ...memory.files_touched].some(isExcluded)) return undefined;
    const title = sharedTitle(memory);
    const captured = memory.written_by ? readSavedRewriteState(db, id)?.captured : undefined;
    const statements = sharedStatements(memory, clip(title, MAX_TITLE), captured);
    const hide = (text: string) => {
      const withoutUrl = text.replace(remoteUrl, '[remote]');
      return session && session.length >= MIN_SESSION_ID ? withoutUrl.replaceAll(session, '[session]') : withoutUrl;
    };
    const { task, branch, ...words } = await sanitize(
      { task: title, ...statements, commands, branch: memory.branch },
      hide,
    );
    return {
      id,
      revision,
      kind,
      task: clip(task, kind === 'note' ? 200 : MAX_TITLE),
      status,
      ...words,
      trivial,
      files: memory.files.filter(({ path }) => isInProject(path)),
      pins: memory.pins.filter(({ path }) => isInProject(path)),
      host: clip(host, 100),
      branch: branch && clip(branch, 300),
      created_at: new Date(memory.created_at).toISOString(),
      updated_at: new Date(memory.updated_at).toISOString(),
      corrected: memory.corrected_by !== undefined,
      supersedes: db.all<{ id: string }>(earlier, id).map((row) => row.id),
    };
  };
}
