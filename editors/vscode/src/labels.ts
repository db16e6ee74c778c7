import { age } from '../../../src/base/text';
import type { Freshness } from '../../../src/memory/pins/verify';
import type { Summary } from '../../../src/server/dashboard/views';

const FRESHNESS_STYLES: Readonly<Record<Freshness, { icon: string; color: string }>> = {
  current: { icon: 'pass', color: 'charts.green' },
  changed: { icon: 'warning', color: 'charts.yellow' },
  gone: { icon: 'circle-slash', color: 'charts.red' },
  unpinned: { icon: 'note', color: 'descriptionForeground' },
};

export const freshnessStyle = ({ freshness = 'unpinned' }: Summary) => FRESHNESS_STYLES[freshness];

export const describeBriefly = ({ freshness, author, created_at }: Summary): string =>
  [freshness, author, age(Date.parse(created_at), Date.now())].filter(Boolean).join(' · ');

/**
 * VS Code draws `$(name)` in a label as an icon, and `[text](command:…)` in a notification as a button.
 * A zero-width space stops both.
 */
export const escapeMarkup = (text: string): string => text.replace(/([$\]])\(/g, '$1\u200b(');
