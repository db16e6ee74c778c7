// A running `grov dashboard`, and a home in which agents have been at work.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { DatabaseSync } from '@photostructure/sqlite';
import { chatSession } from './chat-session.mjs';
import { hookedSession } from './hooked-session.mjs';
import { request } from './team.mjs';

export async function startDashboard(folder, { args = ['--port', '0', '--no-open'], env } = {}) {
  const child = folder.start('grov', ['dashboard', ...args], { env });
  const exited = once(child, 'exit');
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
  if (typeof url !== 'string') throw new Error(`The dashboard did not start: ${await child.stderr.toArray()}`);
  const [origin, token] = url.split('/#token=');
  const call = (method, path, body) => request(origin, token, method, `/api${path}`, body);
  return {
    url,
    origin,
    token,
    call,
    /** The answer to a GET that must succeed. */
    async get(path, params = {}) {
      const { status, body } = await call('GET', `${path}?${new URLSearchParams(params)}`);
      if (status !== 200) throw new Error(`${path} gave ${status}: ${body.error}`);
      return body;
    },
    /** Resolves to the exit code. */
    async stop() {
      child.kill();
      return (await exited)[0];
    },
  };
}

export function importRecords(repo, records) {
  repo.grov('import', repo.write('../records.jsonl', records.map((record) => JSON.stringify(record)).join('\n')));
}

/** For rows that only a model's answers would otherwise write. */
export function inStore(box, work) {
  const db = new DatabaseSync(`${box.env.HOME}/.grov/memory.db`, { timeout: 20_000 });
  work(db);
  db.close();
}

export const HTML = '<img src=x onerror="document.title=1"><script>document.title=2</script><b>bold</b>';

const FILES = {
  'src/payments/webhook.ts': `export async function onWebhook(event: PaymentEvent) {
  const order = await orders.find(event.orderId);
  await order.markPaid(event.amount);
  return reply(200);
}
`,
  'src/cart/total.ts': `export function total(items: Item[], rate: number) {
  return items.reduce((sum, item) => sum + Math.round(item.cents * (1 + rate)), 0);
}
`,
  'src/auth/session.ts': 'export const SESSION_MINUTES = 15;\nexport const cookie = { sameSite: "strict" };\n',
};

const HOUR = 3_600_000;

function learn(shop, api) {
  const ago = (hours) => new Date(Date.now() - hours * HOUR).toISOString();
  const record = (hours, author, host, task, said, file) => ({
    kind: 'turn',
    author,
    host,
    task,
    reasoning_trace: [said],
    files_touched: [file],
    created_at: ago(hours),
  });
  importRecords(api, [
    record(
      5,
      'api-agent',
      'codex',
      'Speed up the orders endpoint',
      'Each order loaded its lines in a query of its own. One join replaced 200 queries.',
      'src/orders/list.ts',
    ),
    record(
      30,
      'ops',
      'gro',
      'Why does the deploy hang on migrations?',
      'The index was built with a table lock. It now uses `CONCURRENTLY`.',
      'migrations/0042.sql',
    ),
    record(
      80,
      'api-agent',
      'codex',
      'Rate-limit the public search',
      'The limit counts by API key, since many customers share one address.',
      'src/search/limit.ts',
    ),
  ]);
  function task(author, ...turn) {
    shop.git('config', 'user.name', author);
    const session = hookedSession(shop);
    session.turn(...turn);
    session.hook('SessionEnd', {});
  }
  task(
    'web-agent',
    'Stop signing users out during checkout',
    'The bank’s redirect is cross-site, so a strict cookie was dropped on the way back. It is now `lax`.',
    (session) => session.edit('src/auth/session.ts', '"strict"', '"lax"'),
  );
  task(
    'dev',
    'Fix the one-cent difference in cart totals',
    'Tax was rounded for each line. It is now rounded once, on the sum, as the invoice does.',
    (session) =>
      session.edit(
        'src/cart/total.ts',
        /return .*/,
        'const net = items.reduce((sum, item) => sum + item.cents, 0);\n  return Math.round(net * (1 + rate));',
      ),
  );
  shop.grov('remember', 'Prices are whole cents everywhere. Never use floats for money.', '-f', 'src/cart/total.ts:1');
  task(
    'api-agent',
    'Some customers are charged twice. Find out why and fix it',
    `The provider retries a webhook that takes over 5 seconds, and \`markPaid\` ran for each delivery.

I chose a unique index on the event id because a lock in memory would not hold across our three instances.

The handler must never answer 200 before the event is stored.`,
    (session) => {
      session.read('src/payments/webhook.ts');
      session.edit(
        'src/payments/webhook.ts',
        '  const order',
        '  const isNew = await events.insertOnce(event.id);\n  if (!isNew) return reply(200);\n  const order',
      );
    },
  );
  shop.git('config', 'user.name', 'dev');
  shop.write('src/auth/session.ts', shop.read('src/auth/session.ts').replace('"lax"', '"none", secure: true'));
}

function spend(db) {
  const insert = db.prepare(
    "INSERT INTO spend VALUES (NULL, ?, ?, 'claude', 's', 'turn', 'claude-sonnet-4-5', ?, ?, ?, ?, ?, ?, NULL)",
  );
  for (const [at, { id }] of db.prepare('SELECT id FROM projects ORDER BY name DESC').all().entries())
    for (let day = 0; day < 30; day++) {
      const size = ((day % 7 > 4 ? 1 : 5) + ((day * 7 + at * 3) % 5)) / (at + 1);
      const tokens = [20_000, 60_000 + 50_000 * ((day * 5) % 7), 1_500_000, 30_000].map((count) =>
        Math.round(count * size),
      );
      insert.run(Date.now() - day * 24 * HOUR, id, ...tokens, size * 1.3, day % 6 ? null : 'expired');
    }
}

/** Two projects with memories of each freshness, two live agents who have talked, one of them halted, and a ledger. */
export function busyHome(box) {
  const shop = box.repo('shop', FILES);
  learn(shop, box.repo('api'));
  const web = chatSession(shop, { host: 'claude', env: { GRPVN_AS: 'web-agent' } });
  const api = chatSession(shop, { host: 'codex', env: { GRPVN_AS: 'api-agent' } });
  web.prompt('Add Apple Pay to the checkout page. Do not touch src/auth/session.ts');
  api.prompt('Write tests for the refund webhook');
  const say = (name, ...args) => shop.run('grpvn', ['--as', name, ...args]).stdout.trim();
  const question = say('web-agent', 'q', '#shop', 'Is `onWebhook` safe to call twice for one payment?');
  say('api-agent', 's', question, 'Yes. It stores the event id first, and answers 200 to a repeat.');
  say('web-agent', 's', '#shop', 'Then I will retry from the client. Starting on src/checkout/.');
  inStore(box, (db) => {
    spend(db);
    const watch = { actions: [], count: 9, judged: 9, heard: 9, steps: 0, level: 'halt', score: 2 };
    const reason = 'It is rewriting the order schema, which the tests do not need.';
    db.prepare("INSERT OR REPLACE INTO drift_watches VALUES ('codex', ?, '', ?, 'halt', 0, ?)").run(
      api.id,
      Date.now(),
      JSON.stringify({ ...watch, reason }),
    );
  });
  return { shop, say };
}
