// Memories in the shapes that the web app and the editor show.
import type { Database } from '../../base/database';
import { allProjects, projectById } from '../../base/project';
import { clip, oneLine } from '../../base/text';
import { type Contribution, contributions } from '../../memory/browse';
import { type Memory, subjectFiles } from '../../memory/memory';
import type { Verdict } from '../../memory/pins/verify';
import { earlierRevisions } from '../../memory/remember';
import { listTeamCopies } from '../../sync/links';

const GIST_LENGTH = 240;
const LISTED_FILES = 3;

const projectName = (db: Database, { project }: Memory) => projectById(db, project)?.name ?? '';

/** `verdict` is missing on a team server, which has no checkout to verify against. */
export function memorySummary(db: Database, memory: Memory, verdict?: Verdict) {
  const { id, kind, task, author, host, created_at, corrected_by, superseded_by, visibility } = memory;
  const said = clip(oneLine(memory.reasoning_trace.join(' ').slice(0, 4 * GIST_LENGTH)), GIST_LENGTH);
  const files = subjectFiles(memory);
  return {
    id,
    kind,
    task,
    author,
    host,
    created_at,
    corrected_by,
    superseded_by,
    visibility,
    gist: said === task ? '' : said,
    project_name: projectName(db, memory),
    files: files.slice(0, LISTED_FILES),
    file_count: files.length,
    freshness: verdict?.freshness,
  };
}

export type Summary = ReturnType<typeof memorySummary>;

const withoutPins = ({ pins, ...shown }: Memory) => shown;

export const memoryDetail = (db: Database, memory: Memory, verdict?: Verdict) => ({
  ...withoutPins(memory),
  project_name: projectName(db, memory),
  verdict,
  /** On a member's machine, for a memory that a team has too. */
  shared: listTeamCopies(db, memory.id).map(({ mine }) => (mine ? ('mine' as const) : ('theirs' as const)))[0],
  /** Oldest first. */
  earlier: earlierRevisions(db, memory.id).map(withoutPins),
});

export type Detail = ReturnType<typeof memoryDetail>;

export const readOverview = (db: Database): Overview => ({
  projects: allProjects(db),
  contributions: contributions(db),
});

export interface Overview {
  projects: { id: string; name: string }[];
  contributions: Contribution[];
}
