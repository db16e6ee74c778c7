export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system error, such as `ENOENT`. */
export const errorCode = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;
