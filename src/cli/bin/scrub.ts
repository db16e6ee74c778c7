// `scrub FILE TIMEOUT_MS` removes erased text from one SQLite file. See `scrubFile`.
import { errorMessage } from '../../base/errors';
import { zeroUnusedBytes } from '../../base/scrub/zero-unused';

const [path = '', timeoutMs] = process.argv.slice(2);

zeroUnusedBytes(path, Number(timeoutMs)).catch((error) => {
  process.stderr.write(errorMessage(error));
  process.exitCode = 1;
});
