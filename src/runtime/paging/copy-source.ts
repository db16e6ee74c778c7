// Kept apart from steps.ts, because the library's public types use it and steps.ts imports a bundled package.

/** Where a step's text came from, if it was copied from pages. */
export interface CopySource {
  /** The ids of those pages. */
  pages: string[];
  /** The keys of the passages that were copied. */
  passages: number[];
}
