// How many random passwords get through redaction, and how long hostile text takes.
import { ALPHABETS, FORMS, HOSTILE_UNITS, missRate, passwords } from '../../tests/support/secret-forms.mjs';
import { loadSource } from '../load-source.mjs';

const ROUNDS = 50;
const HOSTILE_LENGTH = 200_000;

export default async function redaction(report) {
  const { redact } = loadSource(['base/redact']);
  for (const length of [8, 12, 32])
    for (const [name, alphabet] of Object.entries(ALPHABETS)) {
      const value = 100 * (await missRate(redact, passwords(alphabet, length, 7), ROUNDS));
      report(`Missed: ${length} characters, ${name}`, { value, unit: '%', note: `of ${ROUNDS * FORMS.length}` });
    }

  let slowest = { value: 0 };
  for (const unit of HOSTILE_UNITS) {
    const text = `token ${unit.repeat(HOSTILE_LENGTH / unit.length)}`;
    const start = process.cpuUsage();
    await redact(text);
    const { user, system } = process.cpuUsage(start);
    const value = (user + system) / text.length;
    if (value > slowest.value) slowest = { value, note: JSON.stringify(unit) };
  }
  report('CPU time for a character of the slowest hostile text', { ...slowest, unit: 'µs', atMost: 10 });
}
