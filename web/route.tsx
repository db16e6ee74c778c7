// The whole state of the view is in the URL's query, so that any view can be bookmarked or sent to a teammate.
import type { ComponentProps } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { withQuery } from './api';

export type ViewRoute = Readonly<Record<string, string | undefined>>;

export const currentRoute = (): ViewRoute => Object.fromEntries(new URLSearchParams(location.search));

/** Keeps the current team, unless the route names another. */
const routeUrl = (route: ViewRoute) => withQuery('/', { team: currentRoute().team, ...route });

export function navigate(route: ViewRoute, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', routeUrl(route));
  dispatchEvent(new Event('popstate'));
}

export function useRoute(): ViewRoute {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const read = () => setRoute(currentRoute());
    addEventListener('popstate', read);
    return () => removeEventListener('popstate', read);
  }, []);
  return route;
}

type LinkProps = { to: ViewRoute } & Pick<ComponentProps<'a'>, 'children' | 'class' | 'title' | 'aria-current'>;

export function Link({ to, ...props }: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...props} href={routeUrl(to)} onClick={follow} />;
}
