// Builds the package into dist/. It is CommonJS, since the same programs as ES modules take half as long again to start.
//
//   dist/chunks-HASH/   All the code, each module once. An `import()` in the source starts a chunk that loads on demand.
//   dist/NAME.js        For each program in src/cli/bin/: src/cli/start.ts, which loads the program's chunks.
//   dist/index.js       The library, with its types in dist/types/.
//   dist/web.*          The dashboard's app.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import { rolldown } from 'rolldown';
import { licenceNotices } from './licences.mjs';
import { root } from './npm.mjs';

const src = join(root, 'src');
const dist = join(root, 'dist');
const { version, dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const programs = readdirSync(join(src, 'cli/bin')).map((file) => basename(file, '.ts'));
const programSource = (name) => join(src, 'cli/bin', `${name}.ts`);

/**
 * Puts all that a program imports at its start in one chunk, but for what an earlier group has taken. The bundler would
 * spread `grpvn` over twenty files and a hook over sixty, and each must be opened, with its code cache.
 */
function startUpChunk(program, chunk) {
  let imported;
  function name(id, graph) {
    if (!imported) {
      const imports = (importer) => graph.getModuleInfo(importer)?.importedIds ?? [];
      imported = new Set(imports(programSource(program)));
      for (const importer of imported) for (const next of imports(importer)) imported.add(next);
    }
    return imported.has(id) ? chunk : null;
  }
  return { name, debugName: chunk };
}

async function bundleChunks() {
  const bundle = await rolldown({
    cwd: root,
    input: { ...Object.fromEntries(programs.map((name) => [name, programSource(name)])), index: join(src, 'index.ts') },
    platform: 'node',
    // Packages with native code stay in node_modules; all others are development dependencies, and are bundled.
    external: Object.keys({ ...dependencies, ...optionalDependencies }),
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20', define: { 'process.env.GROVE_VERSION': JSON.stringify(version) } },
  });
  const { output } = await bundle
    .generate({
      format: 'cjs',
      strict: true,
      minify: true,
      // V8 keeps a source that has any other character at two bytes a character.
      charset: 'ascii',
      comments: false,
      dynamicImportInCjs: false,
      chunkFileNames: '[name].js',
      codeSplitting: { groups: [startUpChunk('grpvn', 'chat'), startUpChunk('hook', 'session')] },
    })
    .finally(() => bundle.close());
  return {
    files: new Map(output.map(({ fileName, code }) => [fileName, code])),
    inputs: output.flatMap(({ moduleIds }) => moduleIds),
  };
}

const ESBUILD_OPTIONS = { absWorkingDir: root, outdir: dist, write: false, bundle: true, minify: true };

async function bundleWebApp() {
  const { outputFiles, metafile } = await esbuild.build({
    ...ESBUILD_OPTIONS,
    entryPoints: ['main.tsx', 'styles/index.css', 'icon.svg'].map((file) => join(root, 'web', file)),
    entryNames: 'web',
    loader: { '.svg': 'copy' },
    external: ['/assets/*'],
    target: 'es2023',
    metafile: true,
  });
  return {
    files: new Map(outputFiles.map(({ path, text }) => [basename(path), text])),
    inputs: Object.keys(metafile.inputs),
  };
}

/** In syntax that an old Node can read, so that it gets as far as the message. A hook exits with 0 even then. */
async function bundleStarter(program, chunkFolder) {
  const versionCheck = `#!/usr/bin/env node
if (parseInt(process.versions.node) < 20) {
  console.error('Grove needs Node 20 or newer, and this is ' + process.version + '. Upgrade Node, then install Grove again.');
  process.exit(${program === 'hook' ? 0 : 1});
}`;
  const { outputFiles } = await esbuild.build({
    ...ESBUILD_OPTIONS,
    entryPoints: [join(src, 'cli/start.ts')],
    platform: 'node',
    target: 'node10',
    banner: { js: versionCheck },
    define: { PROGRAM: JSON.stringify(program), CHUNK_FOLDER: JSON.stringify(chunkFolder) },
  });
  return outputFiles[0].text;
}

/** Hosts may be running programs from dist/, so whatever appears there appears whole. */
function writeAtomically(name, write) {
  const draft = join(dist, `${name}.${process.pid}`);
  write(draft);
  renameSync(draft, join(dist, name));
}

/** Returns the folder's name, which changes whenever a chunk does: no process ever mixes the chunks of two builds. */
function writeChunks(files) {
  const hash = createHash('sha256').update(JSON.stringify([...files]));
  const folder = `chunks-${hash.digest('hex').slice(0, 12)}`;
  if (existsSync(join(dist, folder))) return folder;
  writeAtomically(folder, (draft) => {
    mkdirSync(draft, { recursive: true });
    for (const [name, code] of files) writeFileSync(join(draft, name), code);
  });
  return folder;
}

/** Programs that began before this build still load from the last one's chunks. A package has no use for them. */
function chunkFolderInUse() {
  const library = join(dist, 'index.js');
  if (!existsSync(library) || ['pack', 'publish'].includes(process.env.npm_command)) return undefined;
  return /chunks-\w+/.exec(readFileSync(library, 'utf8'))?.[0];
}

async function buildCode() {
  const [chunks, web] = await Promise.all([bundleChunks(), bundleWebApp()]);
  const lastFolder = chunkFolderInUse();
  const folder = writeChunks(chunks.files);
  const files = new Map(web.files);
  for (const program of programs) files.set(`${program}.js`, await bundleStarter(program, folder));
  files.set('index.js', `module.exports = require('./${folder}/index.js');\n`);
  files.set('LICENSES.txt', licenceNotices([...chunks.inputs, ...web.inputs]));
  for (const [name, text] of files) {
    writeAtomically(name, (draft) => writeFileSync(draft, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 }));
  }
  const kept = new Set([...files.keys(), folder, lastFolder, 'types']);
  for (const name of readdirSync(dist)) {
    if (!kept.has(name)) rmSync(join(dist, name), { recursive: true, maxRetries: 3 });
  }
}

async function buildTypes() {
  const types = join(dist, 'types');
  rmSync(types, { recursive: true, force: true });
  const flags = ['--declaration', '--emitDeclarationOnly', '--noCheck', '--outDir', types];
  await promisify(execFile)(process.execPath, [join(root, 'node_modules/ts7/bin/tsc'), ...flags], { cwd: root });
  // The ranker's declarations import this file for its type.
  copyFileSync(join(src, 'search/weights.json'), join(types, 'search/weights.json'));
}

function rebuildOnChange() {
  let timer;
  let building = Promise.resolve();
  function rebuild() {
    building = building.then(buildCode).then(
      () => console.log('Rebuilt.'),
      (error) => console.error(`Not rebuilt: ${error.message}`),
    );
  }
  for (const folder of [src, join(root, 'web')]) {
    watch(folder, { recursive: true }, () => {
      clearTimeout(timer);
      timer = setTimeout(rebuild, 100);
    });
  }
  console.log('Watching src/ and web/.');
}

await Promise.all([buildCode(), buildTypes()]);
if (process.argv.includes('--watch')) rebuildOnChange();
