// The first code of every program: it loads the build's chunks through V8's code cache, which saves compiling them at
// each start. That is a fifth of a `gro` one-shot or a prompt hook. Node has the cache built in only from version 22.
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { Script } from 'node:vm';

/** The build fills these in: the program's name, and the folder of its chunks, whose files never change. */
declare const PROGRAM: string;
declare const CHUNK_FOLDER: string;

/** A cache holds only the functions that had run when it was saved, so this share of runs saves it again. */
const RESAVE_SHARE = 0.05;
const LONG_RUNNING_MS = 2000;

const folder = `${__dirname}/${CHUNK_FOLDER}`;
const cacheFolder = `${folder}/cache`;
const isResaving = Math.random() < RESAVE_SHARE;
const modules = new Map<string, { exports: unknown }>();
const preloaded = new Map<string, Buffer>();
const unsaved: { path: string; script: Script; savedBytes: number }[] = [];
let mayHaveChangedFlags = false;

function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

function loadChunk(file: string): unknown {
  const filename = `${folder}/${file}`;
  const source = preloaded.get(file) ?? readFileSync(filename, 'utf8');
  const path = `${cacheFolder}/${file}-${process.version}-${process.arch}`;
  const cachedData = readIfPresent(path);
  const script = new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename,
    cachedData,
  });
  const savedBytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
  if (savedBytes === 0 || isResaving) unsaved.push({ path, script, savedBytes });
  const chunk = { exports: {} };
  modules.set(file, chunk);
  try {
    script.runInThisContext()(chunk.exports, load, chunk, filename, folder);
  } catch (error) {
    modules.delete(file);
    throw error;
  }
  return chunk.exports;
}

/** The chunks' `require`. */
function load(name: string): unknown {
  if (name === 'node:v8') mayHaveChangedFlags = true;
  if (!name.startsWith('./')) return require(name);
  const file = name.slice(2);
  return modules.get(file)?.exports ?? loadChunk(file);
}

function saveCaches(): void {
  // V8 rejects a cache that was saved under other flags, so one from the MCP server would slow every other program.
  if (unsaved.length === 0 || mayHaveChangedFlags) return;
  const draft = `${cacheFolder}/draft-${process.pid}`;
  try {
    accessSync(folder, constants.W_OK);
    mkdirSync(cacheFolder, { recursive: true });
    try {
      for (const { path, script, savedBytes } of unsaved) {
        const data = script.createCachedData();
        if (data.length <= savedBytes) continue;
        writeFileSync(draft, data, { flush: true });
        renameSync(draft, path);
      }
    } finally {
      // On a full disk, each run would leave a draft behind.
      rmSync(draft, { force: true });
    }
  } catch {
    // An installation that this user cannot write to runs without the cache.
  }
}

/** An upgrade deletes the folder, and a server that is running then must still be able to load what it has not yet used. */
function preloadChunks(): void {
  try {
    for (const file of readdirSync(folder)) {
      if (file.endsWith('.js') && !modules.has(file)) preloaded.set(file, readFileSync(`${folder}/${file}`));
    }
  } catch {
    // The folder is gone already. Whatever needs a missing chunk will say so.
  }
}

// A hook must not trouble its host even if it cannot load, as in the middle of an upgrade.
if (PROGRAM === 'hook') process.on('uncaughtException', () => process.exit(0));
process.on('exit', saveCaches);
setTimeout(preloadChunks, LONG_RUNNING_MS).unref();
loadChunk(`${PROGRAM}.js`);
