import { HTTPException } from 'hono/http-exception';
import type * as z from 'zod';
import { NOT_A_MEMBER } from '../../sync/protocol';

/** An error whose message is safe to show to the client. */
export const httpError = (status: HTTPException['status'], message: string): Error =>
  new HTTPException(status, { message });

/** Also used for a team that does not exist, so that an outsider cannot find out which ids do. */
export const notAMember = (): Error => httpError(403, NOT_A_MEMBER);

export const describeValidationError = ({ issues: [issue] }: z.ZodError): string =>
  `${issue?.path.length ? `"${issue.path.join('.')}"` : 'The request'} is not valid: ${issue?.message}.`;

export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw httpError(400, describeValidationError(parsed.error));
  return parsed.data;
}
