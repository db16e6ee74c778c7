// Loads modules of src/ that the package does not export, for the benchmarks and the fitting that run in process.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { packageRoot } from '../tests/support/sandbox.mjs';

export const requireFromPackage = createRequire(join(packageRoot, 'package.json'));

const { dependencies, optionalDependencies } = requireFromPackage('./package.json');

/**
 * All exports of the modules, such as `base/database`, and as `weights` the object that recall ranks by, which may be
 * changed. Within the modules, `globals` stand in for the globals of the same name.
 */
export function loadSource(modules, globals = {}) {
  const exports = modules.map((name) => `export * from './src/${name}';`);
  const contents = [...exports, "export { default as weights } from './src/search/weights.json';"].join('\n');
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: packageRoot },
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    external: Object.keys({ ...dependencies, ...optionalDependencies }),
    write: false,
  });
  const module = {};
  const scope = { module, require: requireFromPackage, __dirname: join(packageRoot, 'dist'), ...globals };
  new Function(...Object.keys(scope), outputFiles[0].text)(...Object.values(scope));
  return module.exports;
}
