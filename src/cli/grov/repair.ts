import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { findDamage } from '../../base/repair/find-damage';
import { previewRepair, type Repaired, repairStore } from '../../base/repair/repair';
import type { Salvaged } from '../../base/repair/salvage';
import { oneLine, plural, printable } from '../../base/text';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson, tell } from '../output';
import { askYesOrNo } from './ask';
import { type LocalStore, localStores } from './local-stores';
import { shortPath } from './short-path';

const MAX_IDS_SHOWN = 10;

interface LostRows {
  table: string;
  count: number;
  /** False if there may be more. */
  exact: boolean;
  ids: string[];
  restored_in_part: number;
}

interface Report {
  name: string;
  path: string;
  damage: string | null;
  repaired: boolean;
  saved?: Record<string, number>;
  lost?: LostRows[];
  kept?: string;
  notes?: string[];
  error?: string;
}

function toFigures({ kind }: LocalStore, { saved, losses }: Salvaged): Pick<Report, 'saved' | 'lost'> {
  const isStored = ([table]: readonly [string, unknown]) => !kind.derived.test(table);
  return {
    saved: Object.fromEntries([...saved].filter(isStored)),
    lost: [...losses].filter(isStored).map(([table, { rows, isExact, inPart }]) => ({
      table,
      count: rows.length,
      exact: isExact,
      ids: rows.flatMap(({ id }) => (typeof id === 'string' ? id : [])),
      restored_in_part: inPart,
    })),
  };
}

function describeFigures({ kind: { nouns } }: LocalStore, { saved = {}, lost = [] }: Report): string[] {
  const names = (table: string) => nouns[table] ?? ([`row of ${table}`, `rows of ${table}`] as const);
  const counted = (count: number, table: string) => plural(count, ...names(table));
  function describeLoss({ table, count, exact, ids }: LostRows): string {
    if (count === 0) return `Lost: perhaps some ${names(table)[1]}. Nothing is left that lists them.`;
    const shown = ids.slice(0, MAX_IDS_SHOWN).map(oneLine).join(', ');
    const more = ids.length > MAX_IDS_SHOWN ? ', and more that --json lists' : '';
    return `Lost: ${exact ? '' : 'at least '}${counted(count, table)}${shown && ` (${shown}${more})`}.`;
  }
  const [main = ''] = Object.keys(nouns);
  const others = Object.entries(saved).reduce((sum, [table, count]) => sum + (table === main ? 0 : count), 0);
  const losses = lost.flatMap((loss) => [
    ...(loss.count > 0 || !loss.exact ? [describeLoss(loss)] : []),
    ...(loss.restored_in_part > 0 ? [`Restored in part: ${counted(loss.restored_in_part, loss.table)}.`] : []),
  ]);
  return [
    ...(main in saved ? [`Readable: ${counted(saved[main] ?? 0, main)}, and ${plural(others, 'other row')}.`] : []),
    ...(losses.length > 0 ? losses : ['Nothing is lost.']),
  ];
}

const describeRepair = (env: Env, { kept, notes }: Repaired): string[] => [
  `Repaired. The damaged file is kept as ${shortPath(env, kept)}. \`grov forget\` does not reach it, so delete it and any -wal file of that name when you no longer need them.`,
  ...notes,
];

export const command = defineCommand({
  about:
    "Checks Grove's stores, and shows what a repair of a damaged one would save and lose. A repair keeps the old file,\nsaves every readable row and rebuilds the indexes. Exits with 1 if a store is left damaged.",
  example: 'grov repair --yes',
  options: { yes: { about: 'Repair without asking', short: 'y' }, ...JSON_OPTION },
  async run({ flags, env }) {
    const say = async (lines: string[], indent = '  ') => {
      if (!flags.json) await print(lines.map((line) => indent + printable(line)).join('\n'));
    };

    async function examine(store: LocalStore, report: Report): Promise<void> {
      const { name, path, kind } = store;
      report.damage = findDamage(path, kind) ?? null;
      await say([`${name}, ${shortPath(env, path)}: ${report.damage ? `damaged (${report.damage})` : 'sound'}`], '');
      if (!report.damage) return;
      if (!flags.yes) {
        await say(describeFigures(store, Object.assign(report, toFigures(store, await previewRepair(path, kind)))));
        if (flags.json || !(await askYesOrNo('Repair it?', true)))
          return say(['Nothing was changed. `grov repair --yes` repairs it.']);
      }
      const repaired = await repairStore(path, kind);
      Object.assign(report, toFigures(store, repaired), { repaired: true, kept: repaired.kept, notes: repaired.notes });
      await say([...(flags.yes ? describeFigures(store, report) : []), ...describeRepair(env, repaired)]);
    }

    const stores: Report[] = [];
    for (const store of localStores(env)) {
      const report: Report = { name: store.name, path: store.path, damage: null, repaired: false };
      stores.push(report);
      await examine(store, report).catch((error) => {
        report.error = errorMessage(error);
        tell(`Cannot ${report.damage ? 'repair' : 'check'} ${store.path}, which is left as it was: ${report.error}`);
      });
    }
    const ok = stores.every(({ damage, repaired, error }) => !error && (!damage || repaired));
    if (!ok) process.exitCode = 1;
    if (flags.json) return printJson({ ok, stores });
    if (stores.length === 0) return print('There are no stores yet.');
  },
});
