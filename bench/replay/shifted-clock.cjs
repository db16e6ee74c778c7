// Preloaded into Grove's programs: moves `Date` by the milliseconds in the file that GROVE_REPLAY_CLOCK names.
const { readFileSync } = require('node:fs');

/** An MCP server outlives many settings of the clock, but reading the file at every call would slow it. */
const REREAD_MS = 5;

const realNow = Date.now;
let readAt = 0;
let offset = 0;

Date.now = () => {
  const now = realNow();
  if (now - readAt > REREAD_MS) {
    readAt = now;
    // The file is empty for a moment while it is being written.
    offset = Number(readFileSync(process.env.GROVE_REPLAY_CLOCK, 'utf8')) || offset;
  }
  return now + offset;
};
globalThis.Date = new Proxy(Date, {
  construct: (real, args, subclass) => Reflect.construct(real, args.length > 0 ? args : [Date.now()], subclass),
});
