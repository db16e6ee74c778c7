// A paste of several lines is one prompt. While it is being edited, a short label stands in for it.
import { plural } from '../../base/text';

/** The terminal's bracketed-paste markers. */
const START = '\x1b[200~';
const END = '\x1b[201~';

export function createPastes() {
  const texts = new Map<string, string>();
  let buffered = '';

  function label(pasted: string): string {
    const text = pasted.replace(/\r\n?/g, '\n');
    if (text.length < 500 && !/\p{Cc}/u.test(text)) return text;
    const name = `[paste ${texts.size + 1}: ${plural(text.trimEnd().split('\n').length, 'line')}]`;
    texts.set(name, text);
    return name;
  }

  return {
    label,
    expand: (line: string): string => line.replace(/\[paste \d+: [\d,]+ lines?\]/g, (name) => texts.get(name) ?? name),
    /** Takes what the terminal sent, and gives what the line editor should see. */
    filter(chunk: string): string {
      let keys = '';
      buffered += chunk;
      for (let start = buffered.indexOf(START); start >= 0; start = buffered.indexOf(START)) {
        const end = buffered.indexOf(END, start);
        keys += buffered.slice(0, start);
        if (end < 0) {
          buffered = buffered.slice(start);
          return keys;
        }
        keys += label(buffered.slice(start + START.length, end));
        buffered = buffered.slice(end + END.length);
      }
      // A chunk may end in the middle of a start marker.
      const cut = buffered.lastIndexOf('\x1b');
      const whole = cut >= 0 && START.startsWith(buffered.slice(cut)) ? cut : buffered.length;
      keys += buffered.slice(0, whole);
      buffered = buffered.slice(whole);
      return keys;
    },
  };
}
