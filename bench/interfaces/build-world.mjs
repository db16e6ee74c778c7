// A world is a folder: a repository `shop`, a `home` with Grove's stores, a team's `server`, and `facts.json` about them.
import { createHash } from 'node:crypto';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { call, groAt, jobsDone } from '../../tests/support/gro.mjs';
import { hookedSession } from '../../tests/support/hooked-session.mjs';
import { createWriter } from '../../tests/support/long-session.mjs';
import { createSandbox, finished } from '../../tests/support/sandbox.mjs';
import { note, REMOTE, startServer } from '../../tests/support/team.mjs';
import { installChatStore } from '../chat-store.mjs';
import { startInstant } from '../instant-provider.mjs';
import { createLanguage, sourceFile, sourcePath, writeHistory } from '../made-up.mjs';
import { jsonLines } from '../recall/data.mjs';
import { DAY, fillRecords } from './records.mjs';

/** The large one is ten times a heavy user's. */
export const SIZES = {
  small: {
    memories: 100,
    messages: 1000,
    steps: 20,
    files: 50,
    commits: 20,
    sessions: 10,
    runs: 3,
    jobs: 2,
    calls: 100,
  },
  large: {
    memories: 100_000,
    messages: 1_000_000,
    steps: 10_000,
    files: 50_000,
    commits: 5000,
    sessions: 10_000,
    runs: 2000,
    jobs: 2000,
    calls: 1_000_000,
  },
};

export const AUTHORS = ['dev', 'api-agent', 'web-agent', 'ops'];
export const UNLIMITED = { GROVE_RATE_LIMIT: '100000' };
/** The files have only this many different contents, so that a few real pins can be copied to all the memories. */
const PATTERNS = 8;
const SAMPLES = 300;

const generateCode = (file, version = 0) =>
  `// ${sourcePath(file)}\n${sourceFile(11 + (file % PATTERNS) * 40, 30)}// Version ${version}\n`;

async function succeed(child) {
  const { status, stderr } = await finished(child);
  if (status !== 0) throw new Error(`${child.spawnargs.join(' ')} exited with ${status}: ${stderr}`);
}

function makeRepository(repo, { files, commits }, { words, skewed }) {
  const first = Array.from({ length: files }, (_, file) => [sourcePath(file), generateCode(file)]);
  const commit = (_, n) => ({
    seconds: Math.floor((Date.now() - (1 - n / commits) * 365 * DAY) / 1000),
    message: `${words(6)}\n\n${words(25)}`,
    files: n === 0 ? first : [skewed(files)].map((file) => [sourcePath(file), generateCode(file, n)]),
  });
  writeHistory(repo, Array.from({ length: commits }, commit));
  repo.git('remote', 'add', 'origin', REMOTE);
}

/** Of each 50, one is about a file that is gone, and five about lines that have changed. */
function makeMemories(repo, size, { words, skewed, random }) {
  for (let file = 0; file < PATTERNS; file++) repo.grov('remember', words(8), '--file', `${sourcePath(file)}:10-20`);
  const notes = repo.grov('export').trim().split('\n').map(JSON.parse);
  const pinForFile = (file) => notes.find(({ pins }) => pins[0].path === sourcePath(file % PATTERNS)).pins[0];
  return Array.from({ length: size.memories }, (_, n) => {
    const file = n % 2 ? skewed(size.files) : Math.floor(random() * size.files);
    const path = sourcePath(n % 50 === 49 ? size.files + file : file);
    return {
      id: createHash('md5').update(String(n)).digest('hex'),
      task: words(8),
      reasoning_trace: [words(20), words(20)],
      host: 'claude',
      files: [{ path, action: 'changed', lines: [[10, 20]] }],
      pins: [{ ...pinForFile(n % 10 === 5 ? file + 1 : file), path }],
      author: AUTHORS[skewed(AUTHORS.length)],
      created_at: new Date(Date.now() - (1 - n / size.memories) * 365 * DAY).toISOString(),
    };
  });
}

async function longRun(repo, { steps, files }) {
  const instant = await startInstant();
  const writer = createWriter(29);
  let calls = 0;
  // Each call is two steps of the session: the reply and the result.
  instant.reply = () =>
    ++calls <= steps / 2
      ? { text: writer.filler(200), ...call('read', { path: sourcePath(calls % files), limit: 5 }) }
      : { text: 'Done.' };
  await succeed(groAt(repo, instant.url).start(['Read through the repository'])).finally(instant.close);
}

async function team(folder, memories) {
  const box = createSandbox();
  const server = await startServer(box, { env: { ...UNLIMITED, GROV_HOME: folder } });
  try {
    const owner = await server.found('acme', 'dev');
    for (let at = 0; at < memories.length; at += 500) {
      const changes = memories.slice(at, at + 500).map(({ author, ...fields }) => note('', fields));
      if ((await owner.push(...changes)).some(({ status }) => status !== 'stored')) throw new Error('A push failed.');
    }
    // Answered once the replica has caught up.
    await owner.call('GET', '/overview');
    return { id: owner.team, token: owner.token };
  } finally {
    await server.stop();
    box.remove();
  }
}

export async function buildWorld(folder, size) {
  rmSync(folder, { recursive: true, force: true });
  const box = createSandbox();
  const language = createLanguage(2027);
  try {
    const repo = box.at(join(folder, 'shop'));
    makeRepository(repo, size, language);
    const memories = makeMemories(repo, size, language);
    const imported = succeed(repo.start('grov', ['import', box.write('records.jsonl', jsonLines(memories))]));
    await Promise.all([imported, installChatStore(box, size.messages, dirname(folder))]);
    const [shared] = await Promise.all([
      team(join(folder, 'server'), memories),
      succeed(repo.start('grov', ['import', '--git'])).then(() => longRun(repo, size)),
    ]);
    // The session's own memory repeats the first, and would stand in for it.
    const [asked, ...usable] = memories.filter((_, n) => n % 10 !== 5 && n % 50 !== 49);
    const samples = Array.from({ length: SAMPLES }, () => usable[Math.floor(language.random() * usable.length)]);

    const session = hookedSession(repo, { transcript: false });
    session.hook('SessionStart', { source: 'startup' });
    session.turn(`${asked.task} ${asked.reasoning_trace[0]}`, language.words(30), () => {
      for (let file = 0; file < 20; file++) session.read(sourcePath(file));
      session.run('npm test');
    });
    session.hook('SessionEnd', {});
    await jobsDone(box);
    const run = fillRecords(box, size, session.id);

    for (const store of ['.grov', '.grpvn']) cpSync(box.path(store), join(folder, 'home', store), { recursive: true });
    const facts = { team: shared, run, samples: samples.map(({ pins, ...memory }) => memory) };
    writeFileSync(join(folder, 'facts.json'), JSON.stringify(facts));
  } finally {
    box.remove();
  }
}
