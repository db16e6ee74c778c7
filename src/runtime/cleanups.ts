export type Cleanup = () => unknown;

/**
 * Runs the cleanups in reverse order. If one fails, as on a full disk, the rest still run before its error is thrown.
 */
export async function runCleanups(cleanups: Cleanup[]): Promise<void> {
  const errors: unknown[] = [];
  for (const cleanup of cleanups.splice(0).reverse()) {
    try {
      await cleanup();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}
