import { useEffect } from 'preact/hooks';
import { plural } from '../../src/base/text';
import type { ViewProps } from '../memory-source';
import { Heading } from '../parts/notices';
import { currentRoute, navigate } from '../route';
import { sum } from '../totals';
import { MemoryDetail } from './detail';
import { Filters } from './filters';
import { MemoryList } from './list';

const rows = () => [...document.querySelectorAll<HTMLElement>('a.memory')];
const openRow = () => rows().find((row) => row.ariaCurrent);

/** Moves the focus along the list, and with a memory open, opens each in turn. */
function moveFocus(by: number): void {
  const all = rows();
  const open = openRow();
  const next = all[all.indexOf(all.find((row) => row === document.activeElement) ?? (open as HTMLElement)) + by];
  next?.focus();
  if (open) next?.click();
}

function close(): void {
  const row = openRow();
  if (currentRoute().id) navigate({ ...currentRoute(), id: undefined });
  // On a narrow screen the list is hidden until the next frame.
  requestAnimationFrame(() => row?.focus());
}

const KEYS: Readonly<Record<string, () => void>> = {
  '/': () => document.getElementById('search')?.focus(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  Escape: close,
};

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !(target instanceof Element)) return;
  const leavesSearch = target.id === 'search' && key === 'ArrowDown';
  const arrow = target.matches('a.memory') && { ArrowDown: KEYS.j, ArrowUp: KEYS.k }[key];
  const isTyping = target.closest('input, select, textarea, dialog');
  const act = leavesSearch ? () => rows()[0]?.focus() : arrow || (!isTyping && KEYS[key]);
  if (!act) return;
  event.preventDefault();
  act();
}

export function Memories(props: ViewProps) {
  const { route, overview } = props;
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  const total = sum(overview?.contributions ?? [], ({ count }) => count);
  const projects = new Set(overview?.contributions.map(({ project }) => project)).size;
  const about = total
    ? `${plural(total, 'memory', 'memories')} in ${plural(projects, 'project')}`
    : 'What agents have learned';
  return (
    <div class={route.id ? 'library reading' : 'library'}>
      <div class="finder">
        <Heading title="Memories" about={about} />
        <Filters {...props} />
      </div>
      <section class="results" aria-label={route.q ? 'Best matches first' : 'Newest first'}>
        <MemoryList {...props} />
      </section>
      {route.id && <MemoryDetail key={route.id} id={route.id} {...props} />}
    </div>
  );
}
