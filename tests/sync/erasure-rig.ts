import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished } from 'vitest';
import { note } from '../support/team.mjs';
import { bytesUnder, testServer } from '../support/test-team.mjs';

export const SECRET = 'zebrafish';

/** A server whose replica has indexed one note with the secret, and one without. */
export async function serverWithSecret() {
  const server = await testServer();
  const owner = await server.found('acme', 'Owner');
  const doomed = note(`The password is ${SECRET}`);
  await owner.push(doomed, note('Prices are in cents'));
  await owner.call('GET', '/overview');
  const replicaFolder = server.box.path(`.grov/server/replicas/${owner.team}`);
  expect(bytesUnder(replicaFolder)).toContain(SECRET);
  return {
    server,
    owner,
    replicaFolder,
    retraction: { kind: 'retract', id: doomed.record.id },
    restart: () => testServer({ port: server.port }, server.box),
    holds: (text) => bytesUnder(server.box.path('.grov')).includes(text),
  };
}

export function openFile(path) {
  const db = new DatabaseSync(path, { timeout: 20_000 });
  onTestFinished(() => void (db.isOpen && db.close()));
  return db;
}
