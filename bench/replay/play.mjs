// Plays a clone's sessions to Grove in time order, with the clock and the checkout as they were, so that nothing later
// can leak into a briefing.
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createSandbox } from '../../tests/support/sandbox.mjs';
import { gitIn } from './clones.mjs';
import { createScorer } from './score.mjs';
import { contentText, readTurns } from './sessions.mjs';

const FAULT_LOG = '.grov/faults.log';

/** The text for the model in what a hook printed. */
export const addedContext = (answer) => (answer && JSON.parse(answer).hookSpecificOutput?.additionalContext) || '';

/** The hook payloads that Claude Code would have sent between a turn's prompt and its end. */
function* hooksWithin(turn) {
  const calls = new Map();
  for (const outer of turn.rows) {
    if (outer.subtype === 'compact_boundary') {
      yield { hook_event_name: 'PostCompact', trigger: 'auto' };
      yield { hook_event_name: 'SessionStart', source: 'compact' };
    }
    // A subagent's rows come wrapped in progress reports.
    const isSubagent = outer.type === 'progress';
    const row = isSubagent ? (outer.data?.message ?? {}) : outer;
    const caller = { prompt_id: turn.id, agent_id: isSubagent ? (outer.data?.agentId ?? 'sub') : undefined };
    for (const block of Array.isArray(row.message?.content) ? row.message.content : []) {
      if (block.type === 'tool_use' && !calls.has(block.id)) {
        calls.set(block.id, { ...caller, tool_name: block.name, tool_use_id: block.id, tool_input: block.input });
        yield { hook_event_name: 'PreToolUse', ...calls.get(block.id) };
      }
      const call = block.type === 'tool_result' && calls.get(block.tool_use_id);
      if (!call) continue;
      yield block.is_error
        ? { hook_event_name: 'PostToolUseFailure', ...call, error: contentText(block.content) }
        : { hook_event_name: 'PostToolUse', ...call, tool_response: row.toolUseResult ?? {} };
    }
  }
}

/** Makes a working copy, and returns a function that checks out the main line as it was at a time. */
function workingCopy(clone, cwd) {
  clone.git(['clone', '--quiet', '--shared', '--no-checkout', '--single-branch', '.', cwd]);
  const commits = clone.mainLine();
  let head;
  return (time) => {
    const { hash } = commits.find(({ at }) => at <= time) ?? commits.at(-1);
    if (hash !== head) gitIn(cwd)(['checkout', '--quiet', '--force', '-B', 'main', hash]);
    head = hash;
  };
}

async function playTurns(clone, box, cwd, turns, driver) {
  const checkOut = workingCopy(clone, cwd);
  const scorer = createScorer(clone.allPaths());
  const scores = new Map();
  const transcriptFile = (session) => `.claude/projects/project/${session.id}.jsonl`;
  const append = (session, rows) =>
    appendFileSync(box.path(transcriptFile(session)), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  const fire = ({ session }, fields) =>
    driver.hook({ session_id: session.id, cwd, transcript_path: box.path(transcriptFile(session)), ...fields });
  const fireAndScore = async (turn, fields) => scores.get(turn).said(fields.hook_event_name, await fire(turn, fields));

  async function begin(turn) {
    checkOut(turn.startsAt);
    scores.set(turn, scorer.beginTurn(turn));
    if (turn.isFirst) {
      box.write(transcriptFile(turn.session), '');
      append(turn.session, turn.session.openingRows);
      await fireAndScore(turn, { hook_event_name: 'SessionStart', source: 'startup' });
    }
    await fireAndScore(turn, { hook_event_name: 'UserPromptSubmit', prompt_id: turn.id, prompt: turn.prompt });
  }

  async function finish(turn) {
    for (const fields of hooksWithin(turn)) {
      const path = fields.hook_event_name === 'PreToolUse' && fields.tool_input?.file_path;
      if (path) scores.get(turn).used(fields.tool_name, relative(cwd, path));
      await fireAndScore(turn, fields);
    }
    append(turn.session, turn.rows);
    const answer = contentText(turn.rows.findLast(({ type }) => type === 'assistant')?.message.content);
    await fire(turn, { hook_event_name: 'Stop', prompt_id: turn.id, last_assistant_message: answer });
    if (turn.isLast) await fire(turn, { hook_event_name: 'SessionEnd', reason: 'other' });
  }

  // Sessions overlap, and a turn's work is played at its end, so that no other session learns of it sooner.
  const timeline = turns.flatMap((turn) => [
    { at: turn.startsAt, play: () => begin(turn) },
    { at: turn.endsAt + 1, play: () => finish(turn) },
  ]);
  for (const { at, play } of timeline.sort((a, b) => a.at - b.at)) {
    driver.setClock(at);
    await play();
  }
  const faults = existsSync(box.path(FAULT_LOG)) ? box.read(FAULT_LOG).trim().split('\n') : [];
  return { ...scorer.result(), timings: driver.timings, faults };
}

/**
 * Replays the first `limit` prompts in a throwaway home. `openDriver(box, { cwd, env })` says how Grove is reached, and
 * gives `hook(payload)`, which returns the added context, `setClock(time)`, `close()`, and maybe
 * `timings`. Returns the scorer's result, those timings, and the faults that Grove logged.
 */
export async function replay(clone, openDriver, limit) {
  const box = createSandbox();
  // Prompts hold this path. A hexadecimal name is always one search term, where the sandbox's splits at its capitals.
  const cwd = join(box.root, '..', `grove-0${randomBytes(4).toString('hex')}`);
  try {
    const turns = readTurns(clone, cwd, limit);
    const driver = await openDriver(box, { cwd, env: { ...box.env, CLAUDECODE: '1', CLAUDE_PROJECT_DIR: cwd } });
    return await playTurns(clone, box, cwd, turns, driver).finally(driver.close);
  } finally {
    box.remove();
    rmSync(cwd, { recursive: true, force: true });
  }
}
