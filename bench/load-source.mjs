// Loads modules of src/ that the package does not export, for the benchmarks and the fitting that run in process.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { packageRoot } from '../tests/support/sandbox.mjs';

export const requireFromPackage = createRequire(join(packageRoot, 'package.json'));

/** All exports of the modules, such as `base/database`. Within them, `globals` stand in for those of the same name. */
export function loadSource(modules, globals = {}) {
  const { outputFiles } = buildSync({
    stdin: { contents: modules.map((name) => `export * from './src/${name}';`).join(''), resolveDir: packageRoot },
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    external: Object.keys({
      ...requireFromPackage('./package.json').dependencies,
      ...requireFromPackage('./package.json').optionalDependencies,
    }),
    write: false,
  });
  const module = {};
  const scope = { module, require: requireFromPackage, __dirname: join(packageRoot, 'dist'), ...globals };
  new Function(...Object.keys(scope), outputFiles[0].text)(...Object.values(scope));
  return module.exports;
}
