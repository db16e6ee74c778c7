// The local dashboard's memory routes: reading, correcting and deleting, and an editor's questions about a file.
import { dirname, isAbsolute } from 'node:path';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { findCheckout } from '../../base/checkout';
import { findProject } from '../../base/clones';
import { type Place, projectPath } from '../../base/place';
import { printable } from '../../base/text';
import { forget } from '../../jobs/forget';
import { findAuthorName } from '../../memory/author';
import { describeMemory } from '../../memory/describe';
import type { LineRange } from '../../memory/pins/pin';
import { correct, remember } from '../../memory/remember';
import { verifiedMemoriesByFile } from '../../memory/succession';
import { verifierForAll } from '../../session/memory/export-record';
import { queueEmbedding } from '../../session/memory/queue-embedding';
import { requirePlace } from '../../session/places';
import { guardCorrection } from '../../sync/privacy';
import { sendQueued } from '../../sync/send-queued';
import { parseBody } from '../team/guards';
import { validate } from '../team/http-error';
import type { LocalRoute } from './local';
import { existingMemory, type MemorySource, memoryRoutes } from './memory-routes';
import { memorySummary, type Summary } from './views';

type LocalRequest = Context<LocalRoute>;

const MAX_FILE_MEMORIES = 50;

const absolute = z.string().refine(isAbsolute, 'must be an absolute path');
const NOTE = z.object({ text: z.string(), path: absolute, lines: z.tuple([z.int(), z.int()]).optional() });

/** The checkout that a request names with `folder`, or else the dashboard's own. This never creates a project. */
function placeAt({ var: { grove, cwd }, req }: LocalRequest, folder = req.query('folder') ?? cwd): Place | undefined {
  const checkout = findCheckout(folder, grove.env);
  const project = checkout && findProject(grove.db, checkout);
  return project && { project: project.id, root: checkout.root, excluded: [] };
}

const open = async (c: LocalRequest) => ({ db: c.var.grove.db, verify: verifierForAll(c.var.grove, placeAt(c)) });

export interface FileMemory extends Summary {
  /** The current position of the pinned lines if they are unchanged, and otherwise their old position. */
  lines: LineRange[];
}

async function listFileMemories(c: LocalRequest): Promise<FileMemory[]> {
  const { grove } = c.var;
  const { path } = validate(z.object({ path: absolute }), c.req.query());
  const place = placeAt(c, dirname(path));
  const file = place && projectPath(place.root, place.root, path);
  if (!file) return [];
  const known = await verifiedMemoriesByFile(
    grove.db,
    place.project,
    file,
    MAX_FILE_MEMORIES,
    verifierForAll(grove, place),
  );
  return known.map(({ memory, verdict }) => ({
    ...memorySummary(grove.db, memory, verdict),
    lines: verdict.findings
      .flatMap((finding) => (finding.path === file ? finding.lines : []))
      .sort(([a], [b]) => a - b),
  }));
}

const noteAttribution = ({ var: { grove } }: LocalRequest, cwd: string) => ({
  cwd,
  author: findAuthorName(cwd, grove.env, grove.settings()),
  host: 'grov',
  private: grove.settings().private,
});

export const localMemoryRoutes = (nextVersion: MemorySource<LocalRoute>['nextVersion']) =>
  new Hono<LocalRoute>()
    .on(['POST', 'DELETE'], '/memories/*', async (c, next) => {
      await next();
      await sendQueued(c.var.grove);
    })
    .route('/', memoryRoutes({ open, nextVersion }))
    .get('/project', (c) => c.json({ id: placeAt(c)?.project }))
    .get('/file', async (c) => c.json(await listFileMemories(c)))
    .get('/memories/:id/text', async (c) => {
      const { db, verify } = await open(c);
      const memory = existingMemory(db, c.req.param('id'));
      return c.json({ text: describeMemory({ memory, verdict: await verify(memory) }, Date.now(), printable) });
    })
    .post('/memories', async (c) => {
      const { grove } = c.var;
      const { text, path, lines } = await parseBody(c, NOTE);
      const place = requirePlace(grove, dirname(path));
      const note = { text, files: [lines ? `${path}:${lines.join('-')}` : path], ...noteAttribution(c, place.root) };
      const { id } = await remember(grove.db, place, note, Date.now());
      await queueEmbedding(grove, [place.project]);
      return c.json({ id });
    })
    .post('/memories/:id/correction', async (c) => {
      const { grove, cwd } = c.var;
      const { text } = await parseBody(c, z.object({ text: z.string() }));
      const memory = existingMemory(grove.db, c.req.param('id'));
      const { id, project } = memory;
      const note = { text, ...noteAttribution(c, cwd) };
      guardCorrection(grove.db, memory, note);
      await correct(grove.db, { project, root: cwd, excluded: [] }, id, note, Date.now());
      await queueEmbedding(grove, [project]);
      return c.json({ status: 'stored' });
    })
    .delete('/memories/:id', async (c) => {
      const { grove } = c.var;
      await forget(grove, [existingMemory(grove.db, c.req.param('id'))], Date.now());
      return c.json({});
    });
