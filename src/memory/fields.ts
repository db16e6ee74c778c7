// How memory.ts declares a record's fields, and the TypeScript type that follows from such a declaration.
import type { FilePin, LineRange } from './pins/pin';

export interface ValueTypes {
  id: string;
  revision: number;
  /** Free text, which may hold a secret. */
  text: string;
  texts: string[];
  /** One line that names something, such as a person or a host. */
  name: string;
  branch: string | null;
  /** ISO 8601. */
  time: string;
  flag: boolean;
  path: string;
  paths: string[];
  lineRanges: LineRange[];
  pins: FilePin[];
}

export type Field = ({ type: keyof ValueTypes } | { oneOf: readonly string[] } | { listOf: Fields }) & {
  optional?: true;
  /** It may go to a team. A memory's other fields never leave its machine. */
  shared?: true;
};

export interface Fields {
  readonly [name: string]: Field;
}

export type FieldValue<F> = F extends { type: infer Type extends keyof ValueTypes }
  ? ValueTypes[Type]
  : F extends { oneOf: readonly (infer Choice)[] }
    ? Choice
    : F extends { listOf: infer Item }
      ? Shape<Item>[]
      : never;

export type Shape<F> = {
  -readonly [Name in keyof F as F[Name] extends { optional: true } ? never : Name]: FieldValue<F[Name]>;
} & {
  -readonly [Name in keyof F as F[Name] extends { optional: true } ? Name : never]?: FieldValue<F[Name]>;
};
