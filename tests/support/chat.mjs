// The `grpvn` command as one agent, and the Go program's way of writing to the store.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';

/** Runs `grpvn` in a sandbox folder with these variables. `ok` gives the output of a run that must succeed. */
export function speaker(folder, env = {}) {
  const run = (...args) => folder.run('grpvn', args, { env });
  function ok(...args) {
    const { status, stdout, stderr } = run(...args);
    if (status !== 0) throw new Error(`grpvn ${args.join(' ')} exited with ${status}: ${stderr}`);
    return stdout.replace(/\n$/, '');
  }
  return Object.assign(run, {
    ok,
    json: (...args) => JSON.parse(run('--json', ...args).stdout),
    start: (...args) => folder.start('grpvn', args, { env }),
  });
}

/** An agent with a name given by `GRPVN_AS`, who follows these channels. */
export function agent(folder, name, ...channels) {
  const self = speaker(folder, { GRPVN_AS: name });
  self.ok('follow', ...channels);
  return self;
}

const COLUMNS = `sender TEXT NOT NULL, target TEXT NOT NULL, body BLOB NOT NULL, chain_root TEXT NOT NULL,
  chain_depth INTEGER NOT NULL DEFAULT 0, parent_id TEXT, correlation TEXT, created_at INTEGER NOT NULL`;
const COMMON = `
  CREATE INDEX IF NOT EXISTS idx_messages_chain_root ON messages (chain_root);
  CREATE INDEX IF NOT EXISTS idx_messages_correlation ON messages (correlation);
  CREATE INDEX IF NOT EXISTS idx_messages_parent ON messages (parent_id);
  CREATE TABLE IF NOT EXISTS marks (agent_name TEXT NOT NULL, message_id TEXT NOT NULL, marked_at INTEGER NOT NULL,
    PRIMARY KEY (agent_name, message_id), FOREIGN KEY (message_id) REFERENCES messages (id));
  CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY, applied_at INTEGER NOT NULL);`;
const SCHEMAS = {
  1: `CREATE TABLE messages (id TEXT PRIMARY KEY, ${COLUMNS});
    CREATE INDEX idx_messages_target_id ON messages (target, id); ${COMMON}`,
  2: `CREATE TABLE IF NOT EXISTS messages (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, ${COLUMNS});
    CREATE INDEX IF NOT EXISTS idx_messages_target ON messages (target); ${COMMON}
    CREATE TABLE IF NOT EXISTS cursors (agent_name TEXT NOT NULL, target TEXT NOT NULL, position INTEGER NOT NULL,
      updated_at INTEGER NOT NULL, PRIMARY KEY (agent_name, target));`,
};

const base32 = (number, length) =>
  number
    .toString(32)
    .padStart(length, '0')
    .replace(/./g, (digit) => '0123456789ABCDEFGHJKMNPQRSTVWXYZ'[Number.parseInt(digit, 32)]);

/** The ULID of the `count`th message of a millisecond. */
export const ulidAt = (time, count = 0) => base32(time, 10) + base32(count, 16);

/** The sandbox's store as the Go program opens it: its own tables only, and it notifies no waiter. */
export function goStore(box, schema = 2) {
  mkdirSync(box.path('.grpvn'), { recursive: true });
  const db = new DatabaseSync(box.path('.grpvn/grpvn.db'), { timeout: 20_000 });
  db.exec(`PRAGMA journal_mode = WAL; ${SCHEMAS[schema]} INSERT OR IGNORE INTO schema_version VALUES (${schema}, 0)`);
  const insert = db.prepare(`INSERT INTO messages (id, sender, target, body, chain_root, chain_depth, parent_id,
    correlation, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`);
  let count = 0;
  return {
    db,
    send(sender, target, body, { at = Date.now(), id = ulidAt(at, count++), parent = null, ask = false } = {}) {
      insert.run(id, sender, target, Buffer.from(body), parent ?? id, parent ? 1 : 0, parent, ask ? id : null, at);
      return id;
    },
  };
}

/** Starts a resident agent of chat-peer.mjs. `lines` grows with what it reports. */
export function startPeer(box, name, role, argument = '') {
  const script = fileURLToPath(new URL('chat-peer.mjs', import.meta.url));
  const options = { env: { ...box.env, GRPVN_AS: name }, stdio: ['pipe', 'pipe', 'inherit'] };
  const child = spawn(process.execPath, [script, role, argument], options);
  const lines = [];
  const output = createInterface({ input: child.stdout }).on('line', (line) => line && lines.push(line));
  return { child, lines, output, closed: once(child, 'close') };
}
