// The Edit calls in a clone's Claude Code transcripts, each with the file that it was made on.
const MAX_FILE_LENGTH = 60_000;

function* messagesIn(transcript) {
  for (const line of transcript.split('\n')) {
    if (!/"old_string"|"originalFile"|String to replace not found/.test(line)) continue;
    try {
      const row = JSON.parse(line);
      yield row.data?.message ?? row;
    } catch {
      // A transcript may be cut off within a row.
    }
  }
}

/** A failed call does not record its file, so it gets that of the next edit of the same path, which is its `retry`. */
export function readEdits(clone) {
  const applied = new Map();
  const failed = new Map();
  for (const blob of clone.transcriptBlobs()) {
    const calls = new Map();
    const waiting = [];
    for (const { message, toolUseResult } of messagesIn(clone.git(['cat-file', 'blob', blob]).toString())) {
      for (const part of Array.isArray(message?.content) ? message.content : []) {
        if (part.type === 'tool_use' && part.name === 'Edit') calls.set(part.id, part.input);
        const id = part.tool_use_id;
        if (!calls.has(id)) continue;
        const { file_path: path, old_string: old, new_string: next, replace_all: all } = calls.get(id);
        const edit = { path, old, new: next, all, file: toolUseResult?.originalFile };
        if (part.is_error) waiting.push([id, edit]);
        if (part.is_error || !edit.file) continue;
        for (const [failedId, tried] of waiting) {
          if (tried.path === path && !failed.has(failedId))
            failed.set(failedId, { ...tried, file: edit.file, retry: edit });
        }
        if (edit.file.length < MAX_FILE_LENGTH) applied.set(id, edit);
      }
    }
  }
  return { applied: [...applied.values()], failed: [...failed.values()] };
}
