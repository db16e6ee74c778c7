// The web app's static files. They hold no user data, so they are served without authentication.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hono } from 'hono';
import { html } from 'hono/html';

const FILES = { 'web.js': 'text/javascript', 'web.css': 'text/css', 'web.svg': 'image/svg+xml' };

export const HEAD = html`<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="/assets/web.svg"><link rel="stylesheet" href="/assets/web.css">`;

export const appPage = (server: 'local' | 'team') => html`<!doctype html>
<html lang="en">
<head>${HEAD}<title>Grove</title><script defer src="/assets/web.js"></script></head>
<body data-server="${server}"><noscript>The dashboard needs JavaScript.</noscript></body>
</html>`;

/** Read once, so that an upgrade under a running server cannot pair a newer app with its API. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type] of Object.entries(FILES)) {
    const text = readFileSync(join(__dirname, '..', name), 'utf8');
    routes.get(`/assets/${name}`, (c) => c.body(text, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }
  return routes;
}
