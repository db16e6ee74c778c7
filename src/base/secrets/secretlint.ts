import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Span } from './span';

// The profiler stores every mark and searches them all at each new one, which leaks memory and slows a long import.
// Version 13 has `setEnabled(false)` for this, but needs Node 22.
secretLintProfiler.mark = () => {};

// Without this filter, a `secretlint-disable` comment in the text would switch off the scan.
const scanners = rules
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => ({ id: rule.meta.id, rule }));

/** The start and end offset of each secret that secretlint finds. */
export async function findVendorKeys(content: string): Promise<Span[]> {
  const source = { content, filePath: 'text.txt', ext: '.txt', contentType: 'text' } as const;
  const { messages } = await lintSource({ source, options: { config: { rules: scanners }, noPhysicFilePath: true } });
  return messages.map(({ range }) => range);
}
