import { confirm, isCancel } from '@clack/prompts';

export const isInteractive = (): boolean => !!(process.stdin.isTTY && process.stderr.isTTY);

/** Undefined if there is nobody to ask, or the user cancels. */
export async function askYesOrNo(message: string, initialValue = false): Promise<boolean | undefined> {
  if (!isInteractive()) return undefined;
  const answer = await confirm({ message, initialValue, output: process.stderr });
  return isCancel(answer) ? undefined : answer;
}
