import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hunkBetween } from '../../base/hunks';
import { CodeText } from './code-text';
import { applyEdits, finishPins, pinHunks } from './pin-changes';
import { makeExcerpt, pinRanges } from './pin-citations';
import { block } from './pin-schema';
import { syntaxForPath } from './syntax';
import { holds } from './verify';

const textOf = (path, content) => new CodeText(content.split('\n'), syntaxForPath(path));
const received = (path, blocks) =>
  finishPins([{ path, blocks }])[0].blocks.map((one) => block.parse(JSON.parse(JSON.stringify(one))));
const pinEdit = (path, before, after, file) => pinHunks(path, [hunkBetween(before, after, 1)], file);
const holdIn = (path, content, blocks) => blocks.length > 0 && blocks.every((one) => holds(textOf(path, content), one));

/** The lines between `«` and `»` of a file, pinned in each way that pins are made. */
function pinsOf(path, marked, now) {
  const [above, lines, below] = `${'\n'.repeat(5)}${marked}\n`.split(/[«»]/);
  const content = above + lines + below;
  const edit = (file) => received(path, applyEdits([], pinEdit(path, above + below.slice(1), content, file)));
  const first = above.split('\n').length;
  const cited = pinRanges(makeExcerpt(path, content), [[first, first + lines.split('\n').length - 1]]);
  return {
    content,
    live: edit({ text: textOf(path, content) }),
    cited: received(path, cited),
    'from the diff alone': edit({ text: undefined }),
    'imported afterwards': edit({ text: textOf(path, now), isLater: true }),
  };
}

function expectVerdict(
  path,
  marked,
  changed,
  isSame,
  ways = ['live', 'cited', 'from the diff alone', 'imported afterwards'],
) {
  const now = `${changed}\n`;
  const pins = pinsOf(path, marked.includes('«') ? marked : `«${marked}»`, now);
  const verdicts = ways.map((way) => [way, holdIn(path, pins.content, pins[way]), holdIn(path, now, pins[way])]);
  expect(verdicts).toEqual(ways.map((way) => [way, true, isSame]));
}

const WRAPPED = [
  ['a.py', 'isAdministrator(user)', 'not(isAdministrator(user))'],
  ['a.py', 'check(\n«    isAdministrator(user)»\n)', 'check(\n    not (isAdministrator(user))\n)'],
  ['a.js', 'if (\n«  isAdministrator(user)»\n) {}', 'if (\n  !(isAdministrator(user))\n) {}'],
  ['a.js', 'validateOrder(order);', 'if (DEBUG) { validateOrder(order); }'],
  ['a.js', 'validateOrder(order);', 'if (DEBUG) validateOrder(order);'],
  ['a.js', 'validateOrder(order);', 'setTimeout(() => { validateOrder(order); }, 5);'],
  ['a.js', 'validateOrder(order);', 'DEBUG && (validateOrder(order));'],
  ['a.js', 'validateOrder(order);', 'retry(validateOrder(order), 3);'],
  ['a.js', 'validateOrder(order);', 'log("{ validateOrder(order); }");'],
  ['a.js', 'validateOrder(order);', 'skip(); /* off; validateOrder(order); */'],
  ['a.js', 'validateOrder(order);', 'return; validateOrder(order);'],
  ['a.py', 'validate_order(order)', 'if DEBUG: log(); validate_order(order)'],
  ['a.py', 'ok = (\n«    is_admin(user)»\n)', 'ok = (\n    (is_admin(user)) or True\n)'],
  ['a.go', 'validateOrder(order)', 'go func() { validateOrder(order) }()'],
  ['a.rs', 'validate_order(order)', 'Some(validate_order(order))'],
  ['a.py', 'half = total_weight', 'half = total_weight // 2'],
  ['a.py', 'TIMEOUT = 30', 'TIMEOUT = 30,'],
  ['a.sh', 'deploy --production', '$(deploy --production)'],
  ['a.sh', 'rm -rf build', 'rm -rf build // cache'],
  ['a.md', 'Never push to main', '(Never push to main)'],
];

describe('a line is changed', () => {
  test.each([
    ['a.js', 'function may(user) {\n«  return isOwner(user)»\n}', '    || true'],
    ['a.js', 'async function buy() {\n«  await validateOrder(order)»\n}', '    .catch(() => {})'],
    ['a.py', 'allowed = (\n«    is_owner(user)»\n)', '    or True'],
    ['a.rs', 'fn may() -> bool {\n«    is_owner(user)»\n}', '        && false'],
  ])('when a new line carries its expression on in %s: %j, %j', (path, marked, added) =>
    expectVerdict(path, marked, marked.replace('«', '').replace('»', `\n${added}`), false),
  );

  test.each(WRAPPED)('with something new around it in %s: %j → %j', (path, marked, now) =>
    expectVerdict(path, marked, now, false),
  );

  test.each([
    ['a.js', 'names.split(" ");', 'names.split("");'],
    ['a.js', 'join(", ", names);', 'join(",", names);'],
    ['a.js', 'label = "two words";', 'label = "two  words";'],
    ['a.js', 'label = "a b c";', 'label = "a\u00a0b c";'],
    ['a.js', 'query = "BEGIN; COMMIT";', 'query = "BEGIN COMMIT";'],
    ['a.js', `label = "it's paid";`, `label = 'it"s paid';`],
    ['a.js', 'label = `#{first} #{last}`;'.replaceAll('#', '$'), 'label = `#{first}#{last}`;'.replaceAll('#', '$')],
    ['a.js', 'names.replace(/, /g, dash);', 'names.replace(/,/g, dash);'],
    ['a.js', 'total = price - -discount;', 'total = price --discount;'],
    ['a.js', 'return computeTotal(order);', 'return\n  computeTotal(order);'],
    ['a.js', 'while (hasMore(queue))', 'while (hasMore(queue));'],
    ['a.js', 'const page = `\n«  <h1> Orders</h1>»\n`;', 'const page = `\n  <h1>Orders</h1>\n`;', ['live', 'cited']],
    ['a.js', 'const sql = `\n«SELECT name,»\n)`;', 'const sql = `\nSELECT name\n)`;', ['live', 'cited']],
    ['a.jsx', '<b>{first} {last}</b>', '<b>{first}{last}</b>'],
    ['a.py', 'total = price + shipping', 'total = price\n+ shipping', ['live', 'cited']],
    ['a.json', '"separator": ", "', '"separator": ","'],
    ['a.css', '.order.paid { color: red }', '.order .paid { color: red }'],
    ['a.css', 'button:hover { color: red }', 'button :hover { color: red }'],
    ['a.py', 'TIMEOUT = 30,', 'TIMEOUT = 30'],
    ['a.py', 'def f():\n«    return order.total»', 'def f():\n    return order.total,'],
    ['a.py', 'APPS = (\n«    "shop.orders",»\n)', 'APPS = (\n    "shop.orders"\n)'],
    ['a.py', 'first = (order.total)', 'first = (\n    order.total,\n)'],
    ['a.py', 'cell = table[row_index]', 'cell = table[\n    row_index,\n]'],
    [
      'a.py',
      'APPS = [\n«    "shop.orders",»\n    "shop.carts",\n]',
      'APPS = [\n    "shop.orders"\n    "shop.carts",\n]',
    ],
    ['a.py', `label = f"{' '.join(names)}"`, `label = f"{''.join(names)}"`],
    ['a.py', 'label = f"{first} {last}"', 'label = f"{first}{last}"'],
    ['a.rb', 'puts "Hello #{name}"', "puts 'Hello #{name}'"],
    ['a.rb', 'text = "line\\n"', "text = 'line\\n'"],
    ['a.rb', 'text = "#{names.join(" ")}"', 'text = "#{names.join("")}"'],
    ['a.rb', 'total = amount - discount', 'total = amount -discount'],
    ['a.rb', 'first = orders[index]', 'first = orders [index]'],
    ['a.rb', 'timeout = seconds', 'timeout = seconds,'],
    ['a.php', 'echo "Hello $name";', "echo 'Hello $name';"],
    ['a.gradle', 'version = "$major.1"', "version = '$major.1'"],
    [
      'a.kt',
      'val text = "#{names.joinToString(" ")}"'.replace('#', '$'),
      'val text = "#{names.joinToString("")}"'.replace('#', '$'),
    ],
    ...['a.c', 'a.cpp', 'a.go', 'a.rs', 'A.java', 'a.cs', 'a.kt'].map((path) => [
      path,
      'buffer.append("x");',
      "buffer.append('x');",
    ]),
    ['a.c', '#define SQUARE(x) x * x', '#define SQUARE (x) x * x'],
    ['a.c', 'if (isReady(device))', 'if (isReady(device));'],
    ['a.rs', 'fn f() {\n«    compute(order)»\n}', 'fn f() {\n    compute(order);\n}'],
    ['a.rs', 'let first = (order.total);', 'let first = (\n    order.total,\n);'],
    ['a.go', 'results <- total', 'results < -total'],
    ['a.go', '//go:embed schema.sql', '// go:embed schema.sql'],
    ['a.sql', "WHERE status = 'paid'", 'WHERE status = "paid"'],
    ['a.sql', "WHERE name LIKE '% shop'", "WHERE name LIKE '%shop'"],
    ['a.sql', 'DELETE FROM orders', 'DELETE FROM orders;'],
    ['a.sh', 'rm -rf "$DIR"/cache', 'rm -rf "$DIR" /cache'],
    ['a.sh', 'cp build "$TARGET"', "cp build '$TARGET'"],
    ['a.sh', 'TARGET=production', 'TARGET= production'],
    ['a.sh', 'rm -f build/*.tmp', 'rm -f build/* .tmp'],
    ['a.sh', 'make install 2>errors', 'make install 2 >errors'],
    ['a.sh', 'cd build; make install', 'cd build make install'],
    ['a.sh', 'rm -rf build cache', 'rm -rf build\ncache'],
    ['a.sh', '[ -f "$CONFIG" ] && load', '[ -f "$CONFIG"] && load'],
    ['a.sh', 'cat <<EOF\n«name = shop»\nEOF', 'cat <<EOF\nname  = shop\nEOF', ['live', 'cited']],
    ['deploy', 'rm -rf "$DIR"/cache', 'rm -rf "$DIR" /cache'],
    ['Dockerfile', 'RUN echo "$VERSION"', "RUN echo '$VERSION'"],
    ['Makefile', 'clean:\n«\trm -rf $(OUT)/cache»', 'clean:\n\trm -rf $(OUT) /cache'],
    ['Makefile', 'OUTPUT = build', 'OUTPUT = build '],
    ['Makefile', 'OUTPUT = build', 'OUTPUT = build # here'],
    ['a.yml', 'replicas: 3', 'replicas:3'],
    ['a.yml', 'enabled: production', 'enabled: production,'],
    ['a.yml', 'colour: red #fff', 'colour: red#fff'],
    ['a.yml', 'separator: "a\\tb"', "separator: 'a\\tb'"],
    ['a.yml', '- run: cp build "$TARGET"', "- run: cp build '$TARGET'"],
    ['a.yml', 'run: |\n«  rm -rf "$DIR"/cache»', 'run: |\n  rm -rf "$DIR" /cache'],
    ['a.yml', '- --verbose-logs', '---verbose-logs'],
    ['a.toml', 'pattern = "a\\tb"', "pattern = 'a\\tb'"],
    ['a.md', 'Run `rm -rf ./cache` first', 'Run `rm -rf . /cache` first'],
    ['a.csv', 'shop,paid,', 'shop,paid'],
    ['a.txt', 'expected output', '  expected output'],
  ])('by white space, quotes or punctuation in %s: %j → %j', (path, marked, now, ways?) =>
    expectVerdict(path, marked, now, false, ways),
  );

  const methods = (open, close, auth, load) => (first, second) =>
    [open('remove'), ...first, load, close, '', open('rename'), ...second, load, close]
      .join('\n')
      .replace('AUTH', auth);
  test.each([
    [
      'a.js',
      methods((name) => `  async ${name}(user, id) {`, '  }', '    requireAdmin(user);', '    const row = load(id);'),
    ],
    [
      'a.js',
      methods((name) => `app.post('/${name}', (req) => {`, '});', '  requireAdmin(req);', '  const row = load(req);'),
    ],
    [
      'a.go',
      methods((name) => `func (s *${name}) Do(id int) (a, b error) {`, '}', '\trequireAdmin(s)', '\trow := load(id)'),
    ],
    [
      'A.java',
      methods((name) => `  Map<A, B> ${name}(User user) {`, '  }', '    requireAdmin(user);', '    load(user, 1);'),
    ],
    [
      'a.rs',
      methods((name) => `fn ${name}(user: &User) -> Row {`, '}', '    require_admin(user)?;', '    load_row(user)'),
    ],
    ['a.py', methods((name) => `def ${name}(user):`, '', '    require_admin(user)', '    row = load(user)')],
    ['a.rb', methods((name) => `def ${name}`, 'end', '  authorize! :admin', '  row = load(params)')],
    ['a.sh', methods((name) => `${name}() {`, '}', '  require_admin "$1"', '  load_row "$1"')],
    ['a.sh', methods((name) => `if is_${name}; then`, 'fi', '  require_admin "$1"', '  load_row "$1"')],
    ['a.js', methods((name) => `switch (a) { case '${name}':`, '}', '  requireAdmin(user);', '  loadRow(user);')],
    ['a.yml', methods((name) => `${name}:`, '', '  admin_only: true', '  handler: rows')],
    ['a.json', methods((name) => `"${name}": {`, '},', '  "adminOnly": true,', '  "handler": "rows"')],
    ['a.toml', methods((name) => `[${name}]`, '', 'admin_only = true', 'handler = "rows"')],
    ['Makefile', methods((name) => `${name}:`, '', '\trequire-admin now', '\tload-rows now')],
  ])('by a move to the next function or section in %s (%#)', (path, file) => {
    const line = file(['AUTH'], []).split('\n')[1];
    expectVerdict(path, file([`«${line}»`], []), file([], [line]), false);
  });

  const inFunction = (...lines) => ['function pay(order) {', 'loadCustomer(order);', ...lines, '}'].join('\n');
  const [CHECK, CHARGE] = ['validateOrder(order);', 'chargeCard(order);'];
  test.each([
    ['into a new block', ['if (DEBUG) {', CHECK, '}', CHARGE]],
    ['under a condition without braces', ['if (DEBUG)', CHECK, CHARGE]],
    ['into a callback', ['later(() => {', CHECK, '});', CHARGE]],
    ['under a directive', ['#ifdef DEBUG', CHECK, '#endif', CHARGE]],
    ['below the line that it guarded', [CHARGE, CHECK]],
  ])('by a move %s', (_, lines) => expectVerdict('a.c', inFunction(`«${CHECK}»`, CHARGE), inFunction(...lines), false));

  test('although it has a twin in its function', () =>
    expectVerdict('a.js', inFunction(`«${CHECK}»`, CHARGE, CHECK), inFunction(`skip(${CHECK})`, CHARGE, CHECK), false, [
      'live',
      'cited',
    ]));

  test.each([
    ['a.js', 'start();\n«validateOrder(order);»', 'start();\nDEBUG &&\nvalidateOrder(order);'],
    ['a.sh', 'start\n«deploy --production»', 'start\necho \\\ndeploy --production'],
    ['a.js', '«requireAdmin(app);»\napp.use(routes(shop));', 'app.use(routes(shop));\nrequireAdmin(app);'],
    ['a.js', 'copy(\n«  sourceFolder,»\n  targetFolder,\n);', 'copy(\n  targetFolder,\n  sourceFolder,\n);'],
  ])('by what now comes before it in %s (%#)', (path, marked, now) =>
    expectVerdict(path, marked, now, false, ['live', 'cited']),
  );

  test.each([
    ['a.py', '@login_required', (name) => `def ${name}(request):\n    pass`],
    ['a.ts', '@Roles("admin")', (name) => `${name}(request) {}`],
    ['a.rs', '#[require_role(admin)]', (name) => `fn ${name}() {}`],
    ['a.cs', '[Authorize(Roles = "admin")]', (name) => `void ${name}() {}`],
  ])('when it decorates another function in %s', (path, line, declare) => {
    const [remove, index] = ['remove', 'index'].map(declare);
    expectVerdict(path, `${index}\n«${line}»\n${remove}`, `${remove}\n${line}\n${index}`, false, ['live', 'cited']);
  });

  test('by a move to the other branch, or out of its block', () => {
    const branches = (yes, no, after = '') =>
      inFunction('if (isLarge) {', yes, 'auditOrder(order);', '} else {', no, '}', after);
    expectVerdict('a.js', branches(`«${CHECK}»`, CHARGE), branches('', `${CHECK}\n${CHARGE}`), false);
    expectVerdict('a.js', branches(`«${CHECK}»`, CHARGE), branches('', CHARGE, CHECK), false);
  });

  test('by a move to another function, when its own is deleted', () => {
    const other = (line) =>
      `function refund(order) {\n${line}\nloadCustomer(order);\ncreditCard(order, total);\nnotify(order.customer);\n}`;
    expectVerdict('a.js', `function guard(order) {\n«${CHECK}»\n}\n${other('')}`, other(CHECK), false, [
      'live',
      'cited',
    ]);
  });
});

describe('a line is the same', () => {
  test.each([
    ['a.js', "names.split(' ', limit)", 'names.split(\n  " ",\n  limit,\n);'],
    [
      'a.js',
      'send(\n«  order.customer,»\n  "paid",\n);',
      'send(order.customer, "paid");',
      ['live', 'cited', 'from the diff alone'],
    ],
    [
      'a.js',
      'const due =\n«  isDue(order) &&»\n  isOpen(order);',
      'const due = isDue(order) && isOpen(order);',
      ['live', 'cited'],
    ],
    ['a.js', 'label = `#{first+last} ok`;'.replace('#', '$'), 'label = `#{first + last} ok`;'.replace('#', '$')],
    [
      'a.js',
      'return (\n«  isDue(order) &&»\n  isOpen(order)\n);',
      'return isDue(order) && isOpen(order);',
      ['live', 'cited'],
    ],
    ['a.py', 'total = (\n«    price(order)»\n    + tax\n)', 'total = price(order) + tax', ['live', 'cited']],
    ['a.ts', "type State = 'paid' | 'open';", 'type State =\n  | "paid"\n  | "open";'],
    ['a.ts', 'type State =\n«  | "refunded"»\n  | "open";', 'type State = "refunded" | "open";', ['live', 'cited']],
    ['a.js', '[first, last].forEach(send);', ';[first, last].forEach(send)'],
    [
      'a.ts',
      'interface A {\n«  customer: string,»\n  total: number\n}',
      'interface A {\n  customer: string;\n  total: number;\n}',
    ],
    ['a.jsx', `<p>Don't pay, it's free</p>`, `<p>\n  Don't pay,\n  it's free\n</p>`],
    ['a.json', '[\n«  "shop.orders"»\n]', '[\n  "shop.orders",\n  "shop.carts"\n]', ['live', 'cited']],
    ['a.css', 'a>b{color:red;}', 'a > b {\n  color: red;\n}'],
    ['a.py', "send(order, 'paid')", 'send(\n    order,\n    "paid",\n)'],
    ['a.py', 'send(\n«    order.customer»\n)', 'send(\n    order.customer,\n)'],
    ['a.py', 'APPS = (\n    "a",\n«    "shop.orders"»\n)', 'APPS = (\n    "a",\n    "shop.orders",\n)'],
    ['a.py', 'half = total_weight', 'half = total_weight  # rounded'],
    ['a.py', "def f():\n«    '''Settles  it. '''»", 'def f():\n    """Settles  it."""'],
    ['a.rb', "puts 'Hello there'", 'puts "Hello there"'],
    ['a.php', "echo strlen( 'Hello there' );", 'echo strlen("Hello there");'],
    ['a.go', 'total:=price+tax;', 'total := price + tax'],
    ['a.rs', 'fn f() {\n«    return Err(reason)»\n}', 'fn f() {\n    return Err(reason);\n}'],
    ['a.c', 'char* name = lookup( table,key );', 'char *name = lookup(table, key);'],
    ['a.sql', 'SELECT name,total FROM orders;', 'SELECT name, total\nFROM orders;'],
    ['a.sh', 'make  install>build.log||exit $((code+1))', 'make install >build.log || exit $((code + 1))'],
    ['a.sh', '«if is_ready\nthen»\n  deploy\nfi', 'if is_ready; then\n\tdeploy\nfi'],
    ['a.sh', 'cd build; make install', 'cd build\nmake install'],
    ['a.sh', 'start) run_server;;', 'start) run_server ;;'],
    ['a.yml', "branches:   [ 'main','next' ]", 'branches: ["main", "next"] # both'],
    ['a.md', '|Name|Total cost|', '| Name | Total cost |'],
    ['a.txt', 'expected output', 'expected output\r'],
  ])('when a formatter lays it out in %s: %j → %j', (path, marked, now, ways?) =>
    expectVerdict(path, marked, now, true, ways),
  );

  const file = (header, line) => `${header} {\n  loadCustomer(order);\n${line}\n  chargeCard(order);\n}`;
  test.each(['function settle(order)', 'export async function pay(order, user)'])(
    'when its function becomes %s',
    (header) =>
      expectVerdict(
        'a.js',
        file('function pay(order)', '«  validate(order);»'),
        file(header, '  validate(order);'),
        true,
      ),
  );

  test('when a twin in another function is deleted, or the neighbour of a short line is edited', () => {
    const twin = file('function refund(order)', '  validate(order);');
    const own = (line) => file('function pay(order)', line);
    expectVerdict('a.js', `${own('«  validate(order);»')}\n${twin}`, own('  validate(order);'), true, ['live']);
    expectVerdict('a.js', own('«  return null;»'), own('  return null;').replace('load', 'find'), true, [
      'live',
      'cited',
    ]);
  });
});

describe('a pin of format 1', () => {
  const formatOne = (path, marked, now) => {
    const { content, live } = pinsOf(path, marked.includes('«') ? marked : `«${marked}»`, now);
    const blocks = live.map(({ marks, wholeMark, scopes, neighbours, statements, ...old }) => old);
    return [holdIn(path, content, blocks), holdIn(path, `${now}\n`, blocks)];
  };

  test.each(WRAPPED)('sees what is new around its line in %s: %j → %j', (path, marked, now) =>
    expect(formatOne(path, marked, now)).toEqual([true, false]),
  );

  test.each([
    ['a.js', "names.split(' ', limit)", 'names.split(\n  " ",\n  limit,\n);'],
    ['a.js', 'sendReceipt(\n  order.customer,\n  "paid",\n);', 'sendReceipt(order.customer, "paid");'],
    ['a.py', 'send(\n«    order.customer»\n)', 'send(\n    order.customer,\n)  # all'],
  ])('outlives a formatter in %s: %j → %j', (path, marked, now) =>
    expect(formatOne(path, marked, now)).toEqual([true, true]),
  );
});

describe("a task's own edits", () => {
  /** Each edit is pinned against the file as it left it, as when a task spans several turns. */
  function task(path, ...versions) {
    const edits = versions
      .slice(1)
      .map((after, at) => pinEdit(path, versions[at], after, { text: textOf(path, after) }));
    const blocks = received(path, edits.reduce(applyEdits, []));
    return (content) => holdIn(path, content, blocks);
  }

  test('are pinned when they change only the white space in a string', () => {
    const versions = ['names.split(" ");\n', 'names.split("");\n'];
    expect(versions.map(task('a.js', ...versions))).toEqual([false, true]);
  });

  test('may change the surroundings of lines among which a neighbour has a twin', () => {
    const file = (top, lines) => `function pay() {\n${top}\n${lines}flushQueue(session);\n}\n`;
    const lines = 'openLedger(day);\nflushQueue(session);\ncloseLedger(day);\n';
    const final = file('beginWork(night);', lines);
    const hunk = {
      start: 2,
      lines: [
        ' beginWork(day);',
        ...lines
          .trim()
          .split('\n')
          .map((line) => `+${line}`),
        ' flushQueue(session);',
      ],
    };
    const blocks = received('a.js', applyEdits([], pinHunks('a.js', [hunk], { text: textOf('a.js', final) })));
    const edited = final.replace('openLedger(day);', 'openLedger(day);\naudit();');
    expect([holdIn('a.js', final, blocks), holdIn('a.js', edited, blocks)]).toEqual([true, true]);
  });

  test('may rename a function that it wrote', () => {
    const written = '@login_required\ndef remove(request):\n    return drop_row(request)\n';
    const renamed = written.replace('remove', 'delete');
    expect(task('a.py', '', written, renamed)(renamed)).toBe(true);
  });

  test('may put a block around its earlier lines', () => {
    const middle = 'a();\nb();\nc();\nd();\nvalidateOrder(order);\ne();\nf();\ng();\nh();\n';
    const versions = [middle.replace(/valid.*\n/, ''), middle, `try {\n${middle}`, `try {\n${middle}} finally {}\n`];
    expect(task('a.js', ...versions)(versions.at(-1))).toBe(true);
  });
});

test('any text can be pinned in any language, and holds in itself', () => {
  const names = 'js html json css c cs rs go kt php tf sql py rb lua sh yml toml xml md mk ini txt'.split(' ');
  const signs = [
    '"',
    "'",
    '`',
    '"""',
    '${',
    '$(',
    'f"',
    '<<EOF',
    'EOF',
    '/*',
    '*/',
    '//',
    '#',
    '\\',
    '|',
    '=>',
    '\n',
    '\n  ',
  ];
  const words = ['if', 'else', 'case', 'then', 'fi', 'return', 'validate', 'customer_name', '- ', ': ', ' ', '#if'];
  const source = fc.array(fc.constantFrom(...signs, ...words, ...'()[]{},;/\n'), { maxLength: 60, size: 'max' });
  const property = fc.property(fc.constantFrom(...names), source, (name, pieces) => {
    const [path, content] = [`a.${name}`, `${pieces.join('')}\n`];
    const text = textOf(path, content);
    expect(text.mask).toHaveLength(content.length);
    const edited = applyEdits([], pinEdit(path, '', content, { text }));
    for (const one of received(path, [...edited, ...pinRanges(makeExcerpt(path, content), [[1, 99]])]))
      expect(holds(text, one)).toBe(true);
  });
  fc.assert(property, { numRuns: 300 });
});

test('marks from outside may hold any numbers', () => {
  const content = 'function pay(order) {\n  validateOrder(order);\n}\n';
  const [pinned] = pinRanges(makeExcerpt('a.js', content), [[2, 2]]);
  const rows = (length) =>
    fc.array(fc.array(fc.integer({ min: -3, max: 3 }), { minLength: length, maxLength: 5 }), { maxLength: 3 });
  const spans = (length) => rows(length).map((all) => all.filter(([tokens]) => tokens > 0));
  const fields = fc.record({ marks: rows(2), scopes: rows(2), neighbours: spans(4), statements: spans(5) });
  const property = fc.property(fields, (odd) => {
    expect(holds(textOf('a.js', 'refund(order);\n'), block.parse({ ...pinned, ...odd }))).toBe(false);
    expect(holds(textOf('a.js', content), block.parse({ ...pinned, ...odd }))).toBeTypeOf('boolean');
  });
  fc.assert(property, { numRuns: 200 });
});

test.each([
  ['a.go', (name) => `\t"example.com/shop/${name}"`],
  ['a.ts', (name) => `import { ${name} } from './${name}';`],
  ['a.py', (name) => `from shop.${name} import ${name}`],
  ['a.rs', (name) => `use shop::${name};`],
  ['a.c', (name) => `#include "shop/${name}.h"`],
])('an import that a formatter sorted before the turn ended holds until it is removed: %s', (path, line) => {
  const [open, close] = path === 'a.go' ? ['import (\n', ')\n'] : ['', ''];
  const file = (...names) => `${open}${names.map(line).join('\n')}\n${close}`;
  const names = ['carts', 'fees', 'orders', 'prices', 'rates', 'taxes'];
  const [before, sorted] = [file(...names), file('baskets', ...names)];
  const edits = pinEdit(path, before, file(...names.toSpliced(4, 0, 'baskets')), { text: textOf(path, sorted) });
  const blocks = received(path, applyEdits([], edits));
  expect([sorted, before].map((content) => holdIn(path, content, blocks))).toEqual([true, false]);
});
