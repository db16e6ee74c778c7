// Gemini CLI's last turn is closed by its SessionEnd hook, which does not run when its terminal is closed or it is killed.
// Its MCP server notices either, and stands in.
import { existsSync } from 'node:fs';
import { findPresenceByPid } from '../chat/presence';
import { readCapture } from '../memory/capture/step-log';
import type { Grove } from '../session/grove';
import { storePath } from '../session/store';
import { answerHook } from './answer-hook';

/** `pid` is the host's process. */
export async function reportEnd(grove: Grove, host: string | undefined, pid: number): Promise<void> {
  if (host !== 'gemini' || !existsSync(storePath(grove.env))) return;
  const { memory, chat, paused } = grove.settings();
  const presence = memory && chat && !paused ? findPresenceByPid(grove.chat, host, pid) : undefined;
  if (!presence?.root) return;
  const { transcript } = readCapture(grove.db, presence);
  const where = { session_id: presence.session, cwd: presence.root, transcript_path: transcript };
  await answerHook(grove, host, { hook_event_name: 'SessionEnd', ...where });
}
