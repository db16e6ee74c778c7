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

/** Pins the edits between the versions, as a team would receive them, and returns how to ask whether they hold. */
function pinned(path, versions, { today = versions.at(-1), isLater = false } = {}) {
  const edits = versions.slice(1).map((after, at) => {
    const file = { text: today === null ? undefined : textOf(path, today), isLater };
    return pinHunks(path, [hunkBetween(versions[at], after, 1)], file);
  });
  const [{ blocks }] = finishPins([{ path, blocks: edits.reduce(applyEdits, []) }]);
  const received = blocks.map((one) => block.parse(JSON.parse(JSON.stringify(one))));
  expect(received).not.toEqual([]);
  return (content) => received.every((one) => holds(textOf(path, content), one));
}

const PYTHON = `def settle(orders):
    for order in orders:
        if order.is_due:
            charge(order)
    return orders
`;
const NOTIFIED = PYTHON.replace('(order)\n', '(order)\n            notify(order.customer, "paid")\n');
const DEDENTED = NOTIFIED.replace('    notify', 'notify');

describe('indentation', () => {
  const YAML = 'jobs:\n  test:\n    steps:\n      - with:\n';
  test.each([
    ['a.py', PYTHON, NOTIFIED, DEDENTED],
    [
      'a.py',
      PYTHON,
      PYTHON.replace('    return', '        break\n    return'),
      PYTHON.replace('    return', '            break\n    return'),
    ],
    ['a.py', DEDENTED, NOTIFIED, DEDENTED],
    ['a.yml', YAML, `${YAML}        timeout: 30\n`, `${YAML}          timeout: 30\n`],
    ['a.yaml', YAML, `${YAML}    timeout: 30\n`, `${YAML}  timeout: 30\n`],
    ['Makefile', 'all:\n', 'all:\n\tcc -o shop shop.c\n', 'all:\n        cc -o shop shop.c\n'],
  ])('is part of a line in %s (%#)', (path, before, after, shifted) => {
    for (const options of [{}, { today: null }, { today: shifted, isLater: true }]) {
      const isIn = pinned(path, [before, after], options);
      expect([isIn(after), isIn(shifted)]).toEqual([true, false]);
    }
  });

  test.each([
    ['another step', (text) => text.replaceAll('    ', '  ')],
    ['tabs and CRLF', (text) => text.replaceAll('    ', '\t').replaceAll('\n', '\r\n')],
    ['a wrapped call', (text) => text.replace('(order.customer, "paid")', '(\n  order.customer,\n  "paid",\n)')],
    ['another condition above', (text) => text.replace('is_due', 'is_late')],
  ])('holds with %s', (_, alter) => {
    expect(pinned('a.py', [PYTHON, NOTIFIED])(alter(NOTIFIED))).toBe(true);
  });

  test('means nothing inside brackets, nor before the dash of a list', () => {
    const call = 'send(order,\n     retries=MAX_RETRIES)\n';
    expect(pinned('a.py', ['', call])('send(\n  order,\n  retries=MAX_RETRIES)\n')).toBe(true);
    const list = 'steps:\n- run: npm test\n  shell: /bin/bash\n';
    expect(pinned('a.yml', ['', list])(list.replace(/\n(?=.)/g, '\n  '))).toBe(true);
  });

  test('of a line is not proved by its twin', () => {
    const twin = `${PYTHON}\n${NOTIFIED.replace('settle', 'retry')}`;
    const both = twin.replace(PYTHON, NOTIFIED);
    expect(pinned('a.py', [twin, both])(both.replace(NOTIFIED, DEDENTED))).toBe(false);
  });

  test('follows a later edit of the same task', () => {
    const isIn = pinned('a.py', [PYTHON, NOTIFIED, DEDENTED]);
    expect([isIn(DEDENTED), isIn(NOTIFIED)]).toEqual([true, false]);
  });

  test('of any line that is shifted by a step is noticed', () => {
    const shifts = fc.array(fc.integer({ min: -2, max: 1 }), { minLength: 2, maxLength: 12 });
    const property = fc.property(shifts, fc.nat(), fc.constantFrom('a.py', 'a.yml'), (steps, pick, path) => {
      let depth = -1;
      const depths = steps.map((step) => (depth = Math.max(0, depth + step)));
      const file = (all, unit) => all.map((one, at) => `${unit.repeat(one)}section_number_${at}:\n`).join('');
      const at = 1 + (pick % (depths.length - 1));
      const isIn = pinned(path, ['', file(depths, '    ')]);
      expect(isIn(file(depths, '  '))).toBe(true);
      expect(isIn(file(depths.with(at, depths[at] > 0 ? depths[at] - 1 : 1), '    '))).toBe(false);
    });
    fc.assert(property, { numRuns: 200 });
  });
});

describe('a block comment', () => {
  const TOP = 'a();\nb();\nc();\nd();\n';
  const LINE = 'chargeCustomer(order);\n';
  const END = 'w();\nx();\ny();\nz();\n';
  const AFTER = TOP + LINE + END;
  test.each([
    ['a.ts', '/*', '*/'],
    ['a.go', 'start(); /* off', '*/'],
    ['a.c', '#if 0', '#endif'],
    ['a.py', '"""', '"""'],
    ['a.html', '<!--', '-->'],
    ['a.rb', '=begin', '=end'],
  ])('around a line in %s ends its pin, also for an import', (path, open, close) => {
    for (const off of [`${TOP}${open}\n${LINE}${close}\n${END}`, `${open}\n${AFTER}${close}\n`]) {
      for (const options of [{}, { today: null }, { today: off, isLater: true }]) {
        const isIn = pinned(path, [TOP + END, AFTER], options);
        expect([isIn(AFTER), isIn(off)]).toEqual([true, false]);
      }
    }
  });

  test.each(['glob("src/*.js", " /* ");', '// see /* below', '/* closed */', 'split(/\\/*/);', 'run(`ls /*`);'])(
    'is not opened by %s',
    (line) => expect(pinned('a.js', [TOP + END, AFTER])(`${line}\n${AFTER}/* end */\n`)).toBe(true),
  );

  test('may be what a task edits', () => {
    const [before, after] = [TOP + END, AFTER].map((text) => `/*\n${text}*/\n`);
    expect(pinned('a.js', [before, after])(after)).toBe(true);
    const doc = (words) => `def settle():\n    """Settles.\n\n    a\n    b\n    c\n    ${words}\n    """\n`;
    const versions = [doc('Orders are charged.'), doc('Orders are charged only once.')];
    expect(pinned('a.py', versions, { isLater: true })(versions[1])).toBe(true);
  });

  test("that a task puts around its own line is that task's work", () => {
    const versions = [TOP + END, AFTER, `/* off\n${AFTER}`, `/* off\n${AFTER}*/\n`];
    expect(pinned('a.js', versions, { isLater: true })(versions.at(-1))).toBe(true);
  });

  test('around a line is not made up for by its twin', () => {
    expect(pinned('a.js', [LINE + TOP + END, LINE + AFTER])(`${LINE}${TOP}/*\n${LINE}*/\n${END}`)).toBe(false);
  });
});

test('cited lines are pinned with their setting', () => {
  const [cited] = pinRanges(makeExcerpt('a.py', NOTIFIED), [[5, 5]]);
  const texts = [NOTIFIED, NOTIFIED.replaceAll('    ', '  '), DEDENTED, `'''\n${NOTIFIED}'''\n`];
  expect(texts.map((text) => holds(textOf('a.py', text), cited))).toEqual([true, true, false, false]);
});

describe('brackets that are put around an expression', () => {
  test.each([
    ['a.js', 'return isDue(order) && isPaid(order);', 'return (\n  isDue(order) &&\n  isPaid(order)\n);', true],
    ['a.tsx', 'const row = (order) => <Row id={order} />;', 'const row = (order) => (\n  <Row id={order} />\n);', true],
    ['a.jsx', '{due ? <Overdue /> : <Paid />}', '{due ? (\n  <Overdue />\n) : (\n  <Paid />\n)}', true],
    ['a.py', 'total = price(a, b) + tax', 'total = (\n    price(\n        a,\n        b,\n    )\n    + tax\n)', true],
    ['a.py', 'if order.due and order.paid:', 'if (\n    order.due\n    and order.paid\n):', true],
    ['a.py', 'from shop import cart, order', 'from shop import (\n    cart,\n    order,\n)', true],
    ['a.py', 'total = price + tax', 'total = (\n    price + tax\n    + shipping\n)', false],
    ['a.py', 'total = price + tax', 'total = (\n    price + tax,\n)', false],
    ['a.js', 'total = price + tax * rate;', 'total = (\n  price + tax\n) * rate;', false],
    ['a.js', 'total = rate * price + tax;', 'total = rate * (\n  price + tax\n);', false],
    ['a.js', 'const make = () => { order };', 'const make = () => (\n  { order }\n);', false],
    ['a.sh', 'regions=$europe_and_asia', 'regions=(\n  $europe_and_asia\n)', false],
  ])('in %s: %s (%#)', (path, line, wrapped, isSame) => {
    expect(pinned(path, ['', `${line}\n`])(`${wrapped}\n`)).toBe(isSame);
  });
});
