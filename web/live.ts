// Data that keeps itself up to date. One long poll tells of any change, and then whatever is on screen loads again.
import { useEffect, useState } from 'preact/hooks';
import { type ApiError, request, withQuery } from './api';

// Busy agents change the store many times a second, so wait a little before and after each reload.
const RELOAD_DELAY_MS = 150;
const POLL_PAUSE_MS = 700;
const RETRY_MS = 2000;

const CHANGE = 'grove-change';

/**
 * The user's changes that the server has not answered yet. It may announce one well before it answers, and a reload
 * then would ask for what is being deleted. Each ends with a reload of its own.
 */
const pendingActions = new Set<unknown>();

function refresh(): void {
  if (pendingActions.size === 0) dispatchEvent(new Event(CHANGE));
}

const SIGN_OUT = 'grove-leave';

/** Aborts all loading. Called before signing out, which would make the requests in flight fail. */
export const stopLoading = (): boolean => dispatchEvent(new Event(SIGN_OUT));

function abortOnSignOut(): AbortController {
  const stop = new AbortController();
  addEventListener(SIGN_OUT, () => stop.abort(), { signal: stop.signal });
  return stop;
}

const sleep = (ms: number) => new Promise((done) => setTimeout(done, ms));

const untilVisible = () =>
  document.hidden && new Promise((done) => document.addEventListener('visibilitychange', done, { once: true }));

/** Long-polls for changes while the tab is visible. Returns the poll's error, for as long as it fails. */
export function useChanges(base: string): ApiError | undefined {
  const [connectionError, setConnectionError] = useState<ApiError>();
  useEffect(() => {
    const stop = abortOnSignOut();
    const { signal } = stop;
    async function poll() {
      for (let version: string | undefined; !signal.aborted; await untilVisible()) {
        try {
          ({ version } = await request<{ version: string }>(
            'GET',
            withQuery(`${base}/changes`, { version }),
            undefined,
            { signal },
          ));
          setConnectionError(undefined);
          await sleep(RELOAD_DELAY_MS);
          // Reload even if the poll only timed out: ages and freshness change with no write to the store.
          refresh();
          await sleep(POLL_PAUSE_MS);
        } catch (error) {
          if (!signal.aborted) setConnectionError(error as ApiError);
          // The user was removed from this team. Reloading their account switches to another of their teams.
          if ((error as ApiError).status === 403) refresh();
          version = undefined;
          await sleep(RETRY_MS);
        }
      }
    }
    poll();
    addEventListener('focus', refresh, { signal });
    return () => stop.abort();
  }, [base]);
  return connectionError;
}

export interface Loaded<Data> {
  /** While a new path loads, this is still the previous path's data. */
  data?: Data;
  error?: ApiError;
  loading: boolean;
}

/** Loads `path`, and again after every change. With no path it loads nothing. */
export function useData<Data>(path: string | undefined): Loaded<Data> {
  const [state, setState] = useState<{ path?: string; data?: Data; error?: ApiError }>({});
  useEffect(() => {
    if (!path) return undefined;
    const stop = abortOnSignOut();
    const { signal } = stop;
    let pendingLoads = 0;
    // One request at a time, so that an old answer never replaces a newer one. Changes meanwhile queue one more.
    async function load(from: string) {
      if (pendingLoads++ > 0) return;
      for (; pendingLoads > 0 && !signal.aborted; pendingLoads = Math.min(pendingLoads - 1, 1)) {
        const result = await request<Data>('GET', from, undefined, { signal }).then(
          (data) => ({ data }),
          (error: ApiError) => ({ error }),
        );
        const isOutage = 'error' in result && (result.error.status === 0 || result.error.status >= 429);
        if (!signal.aborted) setState((old) => ({ ...(isOutage && old.path === path && old), path, ...result }));
      }
    }
    load(path);
    addEventListener(CHANGE, () => load(path), { signal });
    return () => stop.abort();
  }, [path]);
  return { data: state.data, error: state.path === path ? state.error : undefined, loading: state.path !== path };
}

/** For a change that the user asks for. `run` resolves to whether it succeeded. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  async function run(work: () => Promise<unknown>): Promise<boolean> {
    if (state.busy) return false;
    setState({ busy: true });
    pendingActions.add(work);
    const error = await work().then(
      () => undefined,
      (error: ApiError) => error,
    );
    pendingActions.delete(work);
    setState({ busy: false, error });
    setTimeout(refresh, 50);
    return !error;
  }
  return { ...state, run };
}
