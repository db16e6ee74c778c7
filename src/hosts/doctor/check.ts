import type { Env } from '../../base/paths';

/** Something that is wrong. */
export interface DoctorFinding {
  problem: string;
  fix: string;
}

export interface DoctorCheck {
  name: string;
  /** Yields findings, and as plain text whatever else is worth knowing. An error counts as a finding. */
  run(env: Env): Iterable<DoctorFinding | string> | AsyncIterable<DoctorFinding | string>;
  /** The fix for an error that `run` throws. */
  fix: string;
}
