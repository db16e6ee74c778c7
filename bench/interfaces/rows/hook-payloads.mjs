// What each host sends. An event's `moment` is one of MOMENTS in hooks.mjs, and `fields` makes the rest of its payload.

const common = ({ id, cwd }) => ({ session_id: id, cwd });
const use = (tool_name, tool_input, rest) => ({
  tool_name,
  tool_use_id: `call-${performance.now()}`,
  tool_input,
  ...rest,
});
const ERROR = 'Error: 2 tests failed';

const TURNS = {
  SessionStart: { moment: 'start', fields: () => ({ source: 'startup' }) },
  UserPromptSubmit: { moment: 'prompt', fields: ({ query }) => ({ prompt: query }) },
  Stop: { moment: 'stop', fields: ({ answer }) => ({ last_assistant_message: answer }) },
  Interrupt: { moment: 'interrupt' },
  SubagentStop: {
    moment: 'subagent',
    fields: ({ answer }) => ({ agent_id: 'helper', agent_type: 'Explore', last_assistant_message: answer }),
  },
  PostCompact: { moment: 'compact' },
  SessionEnd: { moment: 'end' },
};

const added = (content) => content.replace(/^(?=.)/gm, '+');
const addFilePatch = (file, content) => `*** Begin Patch\n*** Add File: ${file}\n${added(content)}*** End Patch\n`;

export const HOSTS = {
  claude: {
    common: (session) => ({ ...common(session), prompt_id: session.turn }),
    events: {
      ...TURNS,
      StopFailure: { moment: 'interrupt' },
      PreToolUse: { moment: 'reading', fields: ({ known }) => use('Read', { file_path: known }) },
      PostToolUse: {
        moment: 'edited',
        fields: ({ file, content }) =>
          use('Write', { file_path: file, content }, { tool_response: { originalFile: null, structuredPatch: [] } }),
      },
      PostToolUseFailure: { moment: 'failed', fields: () => use('Bash', { command: 'npm test' }, { error: ERROR }) },
    },
  },
  codex: {
    common: (session) => ({ ...common(session), turn_id: session.turn }),
    events: {
      ...TURNS,
      PreToolUse: { moment: 'reading', fields: ({ known }) => use('Bash', { command: `cat ${known}` }) },
      PostToolUse: {
        moment: 'edited',
        fields: ({ file, content }) =>
          use('apply_patch', { command: addFilePatch(file, content) }, { tool_response: 'Success.' }),
      },
    },
  },
  opencode: {
    common: (session) => ({ ...common(session), turn_id: session.turn }),
    events: {
      ...TURNS,
      Rewind: { moment: 'rewind', fields: ({ turn }) => ({ turns: [turn] }) },
      Say: { moment: 'say', fields: ({ answer }) => ({ text: answer }) },
      PreToolUse: { moment: 'reading', fields: ({ known }) => use('read', { filePath: known }) },
      PostToolUse: { moment: 'edited', fields: ({ file, content }) => use('write', { filePath: file, content }) },
      PostToolUseFailure: { moment: 'failed', fields: () => use('bash', { command: 'npm test' }, { error: ERROR }) },
    },
  },
  gemini: {
    common,
    events: {
      SessionStart: TURNS.SessionStart,
      BeforeAgent: TURNS.UserPromptSubmit,
      BeforeTool: {
        moment: 'editing',
        fields: ({ file, content }) => use('replace', { file_path: file, old_string: content, new_string: '' }),
      },
      AfterTool: {
        moment: 'edited',
        fields: ({ file, content }) =>
          use(
            'write_file',
            { file_path: file, content },
            { tool_response: { returnDisplay: { fileDiff: `@@ -0,0 +1,40 @@\n${added(content)}` } } },
          ),
      },
      PreCompress: { moment: 'compact', fields: () => ({ trigger: 'manual' }) },
      SessionEnd: { moment: 'end' },
    },
  },
  cursor: {
    common: ({ id, cwd, turn }) => ({ conversation_id: id, generation_id: turn, workspace_roots: [cwd] }),
    events: {
      sessionStart: { moment: 'start' },
      beforeSubmitPrompt: TURNS.UserPromptSubmit,
      afterFileEdit: {
        moment: 'edited',
        fields: ({ file, content }) => ({ file_path: file, edits: [{ old_string: '', new_string: content }] }),
      },
      postToolUse: { moment: 'reading', fields: ({ known }) => use('Read', { file_path: known }) },
      postToolUseFailure: {
        moment: 'failed',
        fields: () => use('Shell', { command: 'npm test' }, { error_message: ERROR }),
      },
      afterAgentResponse: { moment: 'say', fields: ({ answer }) => ({ text: answer }) },
      stop: { moment: 'stop' },
      preCompact: { moment: 'compact' },
      sessionEnd: { moment: 'end' },
    },
  },
  // Its hooks tell only where the transcript is, so each event first writes its part there.
  antigravity: {
    common: ({ id, cwd, transcript }) => ({ conversationId: id, workspacePaths: [cwd], transcriptPath: transcript }),
    events: {
      'pre-invocation': {
        moment: 'prompt',
        fields: ({ log, query }) => log({ step_index: 0, type: 'USER_INPUT', content: query }),
      },
      stop: {
        moment: 'stop',
        fields: ({ log, answer }) => log({ step_index: 1, source: 'MODEL', type: 'PLANNER_RESPONSE', content: answer }),
      },
    },
  },
};
