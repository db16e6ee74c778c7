import fc from 'fast-check';
import { afterEach, inject, vi } from 'vitest';

const KEPT_VARIABLES = [
  // The system's
  /^(PATH|TEMP|TMP|PATHEXT|SYSTEMROOT|COMSPEC)$/i,
  // Vitest's
  /^(VITEST.*|NODE_ENV|NO_COLOR|FORCE_TTY)$/,
  // How many cases to try, and where the full suite's programs are
  /^(SEED|RUNS|FUZZ|FUZZ_RUNS|KILLS|KILL_ROUNDS|GROVE_(CLIENT_CACHE|OWN_MOUNTS|CHROMIUM|CODE_SERVER))$/,
];

// Source that runs in this process must not find the developer's home, keys or coding clients, even by mistake.
for (const name of Object.keys(process.env)) {
  if (!KEPT_VARIABLES.some((kept) => kept.test(name))) delete process.env[name];
}
const { home, temporary } = inject('scratch');
Object.assign(process.env, { HOME: home, USERPROFILE: home, APPDATA: home, TMPDIR: temporary });

// Property tests repeat exactly. SEED=n explores other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

afterEach(() => {
  vi.useRealTimers();
});
