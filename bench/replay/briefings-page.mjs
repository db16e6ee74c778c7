// A replay as a page to be read: each prompt, what Grove said, and the files that the turn then needed.

const MAX_PROMPT = 1500;

const indent = (text) => text.replace(/^/gm, '    ');

function describeTurn({ session, prompt, isFirst, startsAt, said, needed }, index) {
  const place = isFirst ? 'first prompt' : 'follow-up';
  return [
    `## ${index + 1}. ${new Date(startsAt).toISOString()}, session ${session.slice(0, 8)}, ${place}`,
    indent(prompt.length > MAX_PROMPT ? `${prompt.slice(0, MAX_PROMPT)}…` : prompt),
    ...said.flatMap(({ event, text }) => [`Grove said, at ${event}:`, indent(text)]),
    said.length === 0 && 'Grove said nothing.',
    needed.length > 0 && 'Files needed, with a tick if Grove had named them:',
    needed.map(({ path, wasNamed }) => `- [${wasNamed ? 'x' : ' '}] ${path}`).join('\n'),
  ].filter(Boolean);
}

export function briefingsPage(title, { turns, faults }) {
  const logged = faults.length > 0 ? ['## Faults that Grove logged', indent(faults.join('\n'))] : [];
  return `${[`# ${title}`, ...turns.flatMap(describeTurn), ...logged].join('\n\n')}\n`;
}
