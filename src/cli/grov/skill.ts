import { skillInstallArguments } from '../../older/aliases';
import type { Command } from '../command';
import { didYouMean } from '../near-miss';
import { command as init } from './init';

export const command: Command = async (name, argv) => {
  const initArguments = skillInstallArguments(argv);
  if (!initArguments && !argv.includes('--help') && !argv.includes('-h')) {
    const typed = argv.find((word) => !word.startsWith('-')) ?? '';
    throw new Error(`Usage: ${name} install [HOST...] [options].${didYouMean(typed, ['install'])}`);
  }
  await init(`${name} install`, initArguments ?? argv);
};
