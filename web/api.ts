// Requests to the server that sent this page.

export const isLocal = document.body.dataset.server === 'local';

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the server did not answer. */
    readonly status: number,
  ) {
    super(message);
  }
}

// The token is kept in localStorage. A cookie would be sent to servers on every other port of this machine too.
const TOKEN_KEY = 'grove token';

export async function request<Answer = unknown>(
  method: string,
  path: string,
  body?: object,
  { signal, token = localStorage.getItem(TOKEN_KEY) }: { signal?: AbortSignal; token?: string | null } = {},
): Promise<Answer> {
  const headers: HeadersInit = isLocal && token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError('The server does not answer.', 0);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  throw new ApiError(answer?.error ?? `The server gave no usable answer (${response.status}).`, response.status);
}

/** Takes the token out of the link that `grov dashboard` printed. False if there is no token, new or stored. */
export async function takeToken(): Promise<boolean> {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (given) {
    history.replaceState(null, '', location.pathname + location.search);
    await request<{ token: string }>('POST', '/api/token', {}, { token: given }).then(
      ({ token }) => localStorage.setItem(TOKEN_KEY, token),
      // If the one-time link was already used, keep the token from an earlier visit.
      () => {},
    );
  }
  return localStorage.getItem(TOKEN_KEY) !== null;
}

export type Params = Readonly<Record<string, string | number | undefined>>;

export function withQuery(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
