// What the Messages API refuses, and the prompt as its cache and its signatures see it.
import { checkAnthropicTools, checkImages } from './tool-rules.mjs';
import { countTokens, demand, digest, seal, unseal } from './wire.mjs';

const UNBOUND_MODELS = /claude-(3|\w+-4|(opus|sonnet)-5(-\d{8})?$)/;
const NO_FORCED_TOOLS = /claude-((opus|sonnet)-5-[5-9]|fable)/;
const THOUGHTS = ['thinking', 'redacted_thinking'];

const asBlocks = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const isForced = (body) => ['any', 'tool'].includes(body.tool_choice?.type);

/** A block without what does not reach the model: its breakpoint, its empty fields and the order of its keys. */
function canonical({ cache_control, ...block }) {
  if (block.type === 'tool_result') block.content = asBlocks(block.content).map(canonical);
  return Object.entries(block)
    .filter(([, value]) => value !== null && value !== false)
    .sort(([a], [b]) => a.localeCompare(b));
}

/** Every block in the order tools, system, messages. */
export function promptBlocks(body) {
  const entry = (role, path) => (block, index) => ({
    block,
    role,
    path: `${path}.${index}`,
    value: [role, canonical(block)],
    ttl: block.cache_control ? (block.cache_control.ttl ?? '5m') : undefined,
  });
  const settings = [
    body.tool_choice?.type ?? 'auto',
    body.thinking?.type,
    body.thinking?.budget_tokens,
    body.output_config?.effort,
  ];
  const blocks = [
    ...(body.tools ?? []).filter((tool) => !tool.defer_loading).map(entry('tool', 'tools')),
    ...asBlocks(body.system)
      .filter(({ text }) => !text?.startsWith('x-anthropic-billing-header:'))
      .map(entry('system', 'system')),
    { value: settings, free: true },
    ...body.messages.flatMap(({ role, content }, at) => asBlocks(content).map(entry(role, `messages.${at}.content`))),
  ];
  if (body.cache_control) blocks.at(-1).ttl ??= body.cache_control.ttl ?? '5m';
  return blocks;
}

export const promptTokens = (blocks) =>
  blocks.reduce((sum, { value, free }) => sum + (free ? 0 : countTokens(value)), 0);

/** Walks the prompt; `visit` gets each thinking block with what a signature made at that place would cover. */
function walkThoughts(blocks, visit) {
  const covered = { prefix: '', previous: null };
  for (const { block, path, value, free } of blocks) {
    if (free) continue;
    if (!THOUGHTS.includes(block.type)) covered.prefix = digest([covered.prefix, value]);
    else if (visit(block, path, covered) !== false) covered.previous = digest(block.signature ?? block.data);
  }
  return covered;
}

export function signThinking(body, thinking) {
  const covered = walkThoughts(promptBlocks(body), (block) => unseal(block.signature)?.model === body.model);
  return seal({ model: body.model, text: digest(thinking), ...covered });
}

function checkSignatures(body, blocks) {
  const lenient =
    UNBOUND_MODELS.test(body.model) || body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
  walkThoughts(blocks, (block, path, { prefix, previous }) => {
    if (block.type !== 'thinking') return false;
    const claims = unseal(block.signature);
    const invalid = `${path}: Invalid \`signature\` in \`thinking\` block`;
    demand(claims?.text === digest(block.thinking), invalid);
    if (claims.model !== body.model) return false;
    // Thinking may be left out from the front, but not from the middle.
    const bound = claims.prefix === prefix && (previous === null || claims.previous === previous);
    demand(bound || lenient, `${invalid}. The block is bound to a different conversation.`);
  });
}

function checkToolPairs(messages) {
  const turns = [];
  for (const [at, { role, content }] of messages.entries()) {
    if (turns.at(-1)?.role === role) turns.at(-1).blocks.push(...asBlocks(content));
    else turns.push({ at, role, blocks: [...asBlocks(content)] });
  }
  const seen = new Set();
  let open = [];
  for (const { at, blocks } of [...turns, { at: messages.length, blocks: [] }]) {
    const results = blocks.filter(({ type }) => type === 'tool_result');
    for (const { tool_use_id: id } of results) {
      demand(open.includes(id), `messages.${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}`);
      open = open.filter((other) => other !== id);
    }
    demand(
      open.length === 0 && results.every((result, index) => blocks[index] === result),
      `messages.${at - 1}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${open.join(', ')}`,
    );
    open = blocks.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
    for (const id of open) {
      demand(/^[\w-]+$/.test(id), `messages.${at}: tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
      demand(!seen.has(id), `messages.${at}: \`tool_use\` ids must be unique`);
      seen.add(id);
    }
  }
}

function checkBreakpoints(body, blocks) {
  const count = blocks.filter(({ block }) => block?.cache_control).length + (body.cache_control ? 1 : 0);
  demand(count <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${count}.`);
  const lifetimes = blocks.flatMap(({ ttl }) => ttl ?? []).join();
  demand(
    !/5m.*1h/.test(lifetimes),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
  );
  for (const { block, path } of blocks) {
    demand(
      !(block?.cache_control && THOUGHTS.includes(block.type)),
      `${path}.cache_control: Extra inputs are not permitted`,
    );
  }
}

export function checkPrompt(body) {
  demand(typeof body.model === 'string', 'model: Field required');
  demand(Array.isArray(body.messages) && body.messages.length > 0, 'messages: at least one message is required');
  for (const [at, { role, content }] of body.messages.entries()) {
    demand(['user', 'assistant', 'system'].includes(role), `messages.${at}.role: Unexpected role "${role}"`);
    demand(role !== 'system' || !UNBOUND_MODELS.test(body.model), `messages.${at}: Unexpected role "system"`);
    const mayBeEmpty = role === 'system' || (role === 'assistant' && at === body.messages.length - 1);
    demand(content?.length > 0 || mayBeEmpty, `messages.${at}: all messages must have non-empty content`);
    const blank = Array.isArray(content) && content.some((block) => block.type === 'text' && !block.text?.trim());
    demand(!blank, `messages.${at}: text content blocks must contain non-whitespace text`);
  }
  const names = (body.tools ?? []).map(({ name }) => name);
  demand(new Set(names).size === names.length, 'tools: Tool names must be unique.');
  for (const name of names)
    demand(/^[\w-]{1,128}$/.test(name), `tools: "${name}" should match '^[a-zA-Z0-9_-]{1,128}$'`);
  checkAnthropicTools(body.tools);
  checkImages(body.messages);
  const blocks = promptBlocks(body);
  checkToolPairs(body.messages);
  checkBreakpoints(body, blocks);
  checkSignatures(body, blocks);
  return blocks;
}

export function checkGeneration(body) {
  demand(Number.isInteger(body.max_tokens) && body.max_tokens >= 0, 'max_tokens: Field required');
  demand(
    !(isForced(body) && NO_FORCED_TOOLS.test(body.model)),
    'tool_choice: forced tool use is not supported by this model',
  );
  if (body.thinking?.type === 'enabled') {
    demand(body.max_tokens > body.thinking.budget_tokens, '`max_tokens` must be greater than `thinking.budget_tokens`');
  }
  if (body.max_tokens > 0) return;
  demand(!body.stream, 'max_tokens: 0 cannot be used with streaming');
  demand(!body.output_config?.format, 'max_tokens: 0 cannot be used with an output format');
  demand(!isForced(body), 'max_tokens: 0 cannot be used with a forced tool choice');
}
