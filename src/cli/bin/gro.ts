import { command } from '../gro/command';
import { runProgram } from '../program';

runProgram('gro', (argv) => command('gro', argv));
